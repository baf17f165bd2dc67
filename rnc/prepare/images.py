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
    """A JPEG of uint8 pixels [height, width, 3] or [height, width], scaled down to `short_side` if larger."""
    size = rgb.shape[1], rgb.shape[0]
    return _jpeg(rgb, _fitted(size, short_side))


def _checked_or_shrunk(image: Image.Image, data: bytes, short_side: int) -> bytes:
    size = _fitted(image.size, short_side)
    upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    if upright and size == image.size and image.format in ("JPEG", "PNG") and image.mode in ("L", "RGB"):
        # This still reads every coefficient of a JPEG, so damage shows, but skips making the pixels.
        image.draft("L", (1, 1))
        image.load()
        return data
    image.draft(None, size)  # A large JPEG is decoded at a half, a quarter or an eighth of its size.
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        pixels = (np.asarray(image) >> 8).astype(np.uint8)
    else:
        pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
    return _jpeg(pixels, size if upright else _fitted(image.size, short_side))


def _fitted(size: tuple[int, int], short_side: int) -> tuple[int, int]:
    scale = min(1, short_side / min(size))
    return round(size[0] * scale), round(size[1] * scale)


def _jpeg(pixels: np.ndarray, size: tuple[int, int]) -> bytes:
    if size != (pixels.shape[1], pixels.shape[0]):
        import cv2  # Slow to import, and small images never need it.

        if pixels.shape[1] < 2 * size[0]:
            # OpenCV averages whole pixels so much faster than parts of them that this detour pays.
            pixels = cv2.resize(pixels, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    Image.fromarray(pixels).save(encoded := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return encoded.getvalue()
