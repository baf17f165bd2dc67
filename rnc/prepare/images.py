"""Images as the store keeps them: checked, compressed, and no larger than training needs."""

from io import BytesIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from rnc.prepare.reading import DamagedFile

_JPEG_QUALITY = 90
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def stored_image(data: bytes, short_side: int, *, min_side: int = 1) -> bytes:
    """The bytes to store for an image file. Raises DamagedFile unless all of it decodes.

    An upright grey or RGB JPEG or PNG that is small enough keeps its bytes; the rest becomes such a JPEG.
    """
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            if min(image.size) < min_side:
                raise DamagedFile("placeholder image", f"{image.width} x {image.height} pixels")
            return _checked_or_shrunk(image, data, short_side)
    except UnidentifiedImageError:
        raise DamagedFile("not an image" if data else "empty file", f"{len(data)} bytes") from None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        reason = "truncated image" if "truncated" in str(error).lower() else "damaged image"
        raise DamagedFile(reason, str(error)) from error


def encode_image(rgb: np.ndarray, short_side: int) -> bytes:
    """A JPEG of uint8 pixels [height, width, 3], scaled down to `short_side` if it is larger."""
    image = Image.fromarray(rgb)
    return _jpeg(image.resize(_fitted(image.size, short_side), Image.Resampling.BICUBIC))


def _checked_or_shrunk(image: Image.Image, data: bytes, short_side: int) -> bytes:
    size = _fitted(image.size, short_side)
    upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if upright and size == image.size and image.format in ("JPEG", "PNG") and image.mode in ("L", "RGB"):
        # This still reads every coefficient of a JPEG, so damage shows, but skips making the pixels.
        image.draft("L", (1, 1))
        image.load()
        return data
    # A JPEG can be decoded at a half, a quarter or an eighth of its size, and need not pass through RGB.
    # Only a JFIF file is sure to be in YCbCr.
    drafted = image.draft("YCbCr" if "jfif" in image.info else None, size)
    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 257).convert("L")
    elif image.mode not in ("L", "RGB", "YCbCr"):
        image = image.convert("RGB")
    image = image.resize(size, Image.Resampling.BICUBIC, box=drafted[1] if drafted else None)
    return _jpeg(image if upright else ImageOps.exif_transpose(image))


def _fitted(size: tuple[int, int], short_side: int) -> tuple[int, int]:
    scale = min(1, short_side / min(size))
    return round(size[0] * scale), round(size[1] * scale)


def _jpeg(image: Image.Image) -> bytes:
    image.save(encoded := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return encoded.getvalue()
