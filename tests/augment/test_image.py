import io

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from torchvision.transforms import functional as tv

from rnc.augment import image
from rnc.augment.draws import training_recipes
from rnc.augment.kernels import render
from rnc.augment.settings import ViewSettings
from rnc.errors import UserError

JITTER_STEPS = (tv.adjust_brightness, tv.adjust_contrast, tv.adjust_saturation, tv.adjust_hue)


def picture(height, width, seed=0):
    """Patches of all colours under noise, which shows up aliasing."""
    rng = np.random.default_rng(seed)
    patches = Image.fromarray(rng.integers(0, 256, (5, 5, 3), np.uint8)).resize((width, height))
    return (patches + rng.normal(0, 30, (height, width, 3))).clip(0, 255).astype(np.uint8)


def encoded(pixels, kind="JPEG", mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind, **options)
    return file.getvalue()


def with_torchvision(source, recipe):
    box = (*recipe["corner"].tolist(), *recipe["extent"].tolist())
    view = tv.resized_crop(source, *box, recipe["resized"].tolist(), antialias=True)
    if recipe["flip"]:
        view = tv.hflip(view)
    for step in recipe["order"] if recipe["jitter"] else ():
        view = JITTER_STEPS[step](view, float(recipe["factors"][step]))
    return tv.rgb_to_grayscale(view, 3) if recipe["greyscale"] else view


def rendered(pixels, size, count, seed):
    shapes = np.tile(pixels.shape[:2], (count, 1))
    recipes = training_recipes(shapes, ViewSettings(size=size), np.random.default_rng(seed))
    views = np.empty((count, size, size, 3), np.uint8)
    render(pixels, recipes, views)
    return zip(views.astype(float), recipes, strict=True)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 200), st.integers(1, 200), st.integers(2, 70), st.integers(0, 999))
def test_training_views_are_torchvisions_up_to_one_rounding(height, width, size, seed):
    pixels = picture(height, width, seed)
    for view, recipe in rendered(pixels, size, 4, seed):
        expected = with_torchvision(tv.to_tensor(pixels), recipe).permute(1, 2, 0).numpy() * 255
        assert np.abs(view - expected).max() < 0.6


def test_training_views_are_close_to_pillows_which_round_at_every_step():
    pixels = picture(144, 192)
    for view, recipe in rendered(pixels, 48, 30, 0):
        assert np.abs(view - with_torchvision(Image.fromarray(pixels), recipe)).mean() < 3


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_colourless_image_stays_flat(level):
    for view, _ in rendered(np.full((20, 30, 3), level, np.uint8), 16, 50, 0):
        assert np.ptp(view) == 0
        assert 0.6 * level - 1 <= view[0, 0, 0] <= 1.4 * level + 1


@pytest.mark.parametrize("shape", [(144, 192), (301, 200), (30, 30), (20, 170)])
@pytest.mark.parametrize(("size", "resized"), [(224, 256), (48, 55)])
def test_the_evaluation_view_is_a_resize_and_a_centre_crop(shape, size, resized):
    blob = encoded(picture(*shape))
    expected = tv.center_crop(tv.resize(Image.open(io.BytesIO(blob)), resized), size)
    (view,) = image.evaluation_pixels([blob], ViewSettings(size=size))
    assert np.abs(view.astype(int) - expected).max() <= 1


def test_the_evaluation_view_keeps_the_edges_when_training_does():
    pixels = picture(60, 60)
    (view,) = image.evaluation_pixels([encoded(pixels, "PNG")], ViewSettings(size=32, min_area=0.9))
    assert np.abs(view.astype(int) - tv.resize(Image.fromarray(pixels), 32)).max() <= 1


@pytest.mark.parametrize(
    ("kind", "mode"), [("JPEG", "RGB"), ("JPEG", "L"), ("JPEG", "CMYK"), ("PNG", "RGBA"), ("PNG", "P")]
)
def test_decoding_agrees_with_pillow(kind, mode):
    blob = encoded(picture(30, 40), kind, mode)
    assert np.abs(image.decode(blob).astype(int) - Image.open(io.BytesIO(blob)).convert("RGB")).max() <= 2


@pytest.mark.parametrize("blob", [b"", b"not an image", encoded(picture(60, 60))[:900]])
def test_a_damaged_image_is_an_error(blob):
    with pytest.raises(UserError, match="cannot be decoded"):
        image.decode(blob)


def test_inputs_have_the_papers_normalisation():
    pixels = picture(8, 9)
    expected = tv.normalize(tv.to_tensor(pixels), [0.5] * 3, [0.5] * 3)
    torch.testing.assert_close(image.to_inputs(pixels[None]), expected[None])
