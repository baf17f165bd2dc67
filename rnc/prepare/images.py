"""Images as the store keeps them: checked, compressed, and no larger than training needs."""

from io import BytesIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from rnc.prepare.reading import DamagedFile

_JPEG_QUALITY = 90
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def stored_image(
    data: bytes,
    short_side: int,
    *,
    min_side: int = 1,
    levels: tuple[float, float] | None = None,
    lossless: bool = False,
) -> bytes:
    """The bytes to store for an image file. Raises DamagedFile unless all of it decodes.

    An upright grey or RGB JPEG or PNG that is small enough keeps its bytes; the rest becomes such a JPEG,
    or with `lossless` a PNG if it needs no shrinking. `levels` are black and white in a deep image.
    """
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            if min(image.size) < min_side:
                raise DamagedFile("placeholder image", f"{image.width} x {image.height} pixels")
            return _checked_or_shrunk(image, data, short_side, levels, lossless)
    except UnidentifiedImageError:
        raise DamagedFile("not an image" if data else "empty file", f"{len(data)} bytes") from None
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        reason = "truncated image" if "truncated" in str(error).lower() else "damaged image"
        raise DamagedFile(reason, str(error)) from error


def encode_image(rgb: np.ndarray, short_side: int) -> bytes:
    """A JPEG of uint8 pixels [height, width, 3] or [height, width], scaled down to `short_side` if larger."""
    size = rgb.shape[1], rgb.shape[0]
    return _jpeg(rgb, _fitted(size, short_side))


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _checked_or_shrunk(
    image: Image.Image, data: bytes, short_side: int, levels: tuple[float, float] | None, lossless: bool
) -> bytes:
    size = _fitted(image.size, short_side)
    fits, upright = size == image.size, image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    is_plain = image.mode in ("L", "RGB") and not image.has_transparency_data
    if upright and fits and is_plain and image.format in ("JPEG", "PNG"):
        # This still reads every coefficient of a JPEG, so damage shows, but skips making the pixels.
        image.draft("L", (1, 1))
        image.load()
        return data
    image.draft(None, size)  # A large JPEG is decoded at a half, a quarter or an eighth of its size.
    ImageOps.exif_transpose(image, in_place=True)
    pixels = np.asarray(image) if is_plain else _eight_bits(image, levels)
    if fits and lossless:
        Image.fromarray(pixels).save(encoded := BytesIO(), "PNG", compress_level=1)
        return encoded.getvalue()
    return _jpeg(pixels, size if upright else _fitted(image.size, short_side))


def _eight_bits(image: Image.Image, levels: tuple[float, float] | None) -> np.ndarray:
    if is_deep(image):
        black, white = levels or (0, 1 if image.mode == "F" else 65535)
        shares = (np.asarray(image, np.float32) - black) / (white - black)
        return (np.nan_to_num(shares).clip(0, 1) * 255).round().astype(np.uint8)
    if image.has_transparency_data:
        # The colour under a transparent pixel is arbitrary, and viewers show white there.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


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
