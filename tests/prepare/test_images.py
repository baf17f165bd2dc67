from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps

from rnc.prepare.images import encode_image, stored_image
from rnc.prepare.reading import DamagedFile


def picture(width=203, height=131):
    colours = np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)
    return Image.fromarray(colours).resize((width, height), Image.Resampling.BICUBIC)


def saved(image, format="JPEG", **options):
    image.save(file := BytesIO(), format, **options)
    return file.getvalue()


def assert_shows(data, expected):
    image = Image.open(BytesIO(data))
    assert image.mode in ("L", "RGB")
    expected = expected.convert("RGB").resize(image.size, Image.Resampling.LANCZOS)
    assert np.abs(np.array(image.convert("RGB"), float) - np.array(expected)).mean() < 4
    return image.size


@pytest.mark.parametrize(("mode", "format"), [("RGB", "JPEG"), ("L", "JPEG"), ("RGB", "PNG")])
def test_a_small_image_keeps_its_bytes(mode, format):
    data = saved(picture().convert(mode), format)
    assert stored_image(data, 131) == data


@pytest.mark.parametrize(("short_side", "size"), [(60, (93, 60)), (100, (155, 100)), (500, (203, 131))])
@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("RGB", "JPEG", {"keep_rgb": True}),
        ("RGB", "JPEG", {"exif": b"Exif\0\0not a TIFF header"}),
        ("L", "JPEG", {}),
        ("CMYK", "JPEG", {}),
        ("RGBA", "PNG", {}),
        ("RGB", "BMP", {}),
    ],
)
def test_every_kind_of_file_shows_the_same_picture(mode, format, options, short_side, size):
    image = picture().convert(mode)
    assert assert_shows(stored_image(saved(image, format, **options), short_side), image) == size


@pytest.mark.parametrize("short_side", [110, 90, 40])
def test_fine_stripes_blend_and_do_not_beat(short_side):
    stripes = np.tile(np.array([0, 255], np.uint8), (160, 100))
    small = np.array(Image.open(BytesIO(encode_image(stripes, short_side))))
    assert small.std() < 40


def test_sixteen_bits_are_scaled_and_not_clipped():
    grey = picture().convert("L")
    assert_shows(stored_image(saved(Image.fromarray(np.array(grey, np.uint16) * 257), "PNG"), 100), grey)


@pytest.mark.parametrize("short_side", [60, 500])
@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_a_turned_photograph_is_stored_upright(short_side, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(picture(), format, exif=exif)
    width, height = assert_shows(
        stored_image(data, short_side), ImageOps.exif_transpose(Image.open(BytesIO(data)))
    )
    assert width == min(short_side, 131) < height


@pytest.mark.parametrize("short_side", [30, 500])
@pytest.mark.parametrize("progressive", [False, True])
def test_the_shortcuts_miss_no_cut_that_a_full_decoding_finds(short_side, progressive):
    data = saved(picture(), progressive=progressive)
    for length in [*range(1, len(data) - 10, 37), len(data) - 10]:
        with pytest.raises(OSError):
            Image.open(BytesIO(data[:length])).convert("RGB")
        with pytest.raises(DamagedFile):
            stored_image(data[:length], short_side)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty file"),
        (b"<html>Not found</html>", "not an image"),
        (saved(picture())[:-500], "truncated image"),
        (saved(picture(1, 1)), "placeholder image"),
    ],
    ids=range(4),
)
def test_damage_is_named(data, reason):
    with pytest.raises(DamagedFile, match=reason):
        stored_image(data, 64, min_side=2)


def test_pixels_are_encoded_and_never_enlarged():
    assert assert_shows(encode_image(np.array(picture()), 100), picture()) == (155, 100)
    assert assert_shows(encode_image(np.array(picture()), 500), picture()) == (203, 131)
