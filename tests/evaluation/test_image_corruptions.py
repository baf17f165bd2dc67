from itertools import combinations, pairwise

import imagecorruptions
import numpy as np
import pytest
from PIL import Image
from skimage import data

from rnc.evaluation.image_corruptions import NAMES, corrupt_image

SEVERITIES = range(1, 6)
# Glass blur is compiled on first use.
EVERY_TYPE = [pytest.param(n, marks=pytest.mark.slow) if n == "glass_blur" else n for n in NAMES]


def photo(size):
    return np.array(Image.fromarray(data.astronaut()).resize((size, size), Image.Resampling.BOX))


def change(pixels, name, severity, seed=0):
    return np.abs(corrupt_image(pixels, name, severity, seed).astype(float) - pixels).mean()


def test_there_are_nineteen_types():
    assert len(set(NAMES)) == 19


@pytest.mark.parametrize("name", EVERY_TYPE)
@pytest.mark.parametrize("size", [24, 32, 48])
def test_each_type_repeats_and_grows_with_severity(name, size):
    pixels = photo(size)
    versions = [corrupt_image(pixels, name, severity, 1) for severity in SEVERITIES]
    assert np.array_equal(pixels, photo(size))
    assert all(version.shape == pixels.shape and version.dtype == np.uint8 for version in versions)
    assert not any(np.array_equal(a, b) for a, b in combinations([pixels, *versions], 2))
    assert np.array_equal(versions[2], corrupt_image(pixels, name, 3, 1))
    assert change(pixels, name, 5) > change(pixels, name, 1)


@pytest.mark.parametrize("name", EVERY_TYPE)
def test_at_224_pixels_it_is_the_library_as_published(name):
    own_seed = {"seed": 7} if name in ("glass_blur", "impulse_noise") else {}
    np.random.seed(7)
    expected = imagecorruptions.corrupt(photo(224), 2, name, **own_seed)
    assert np.array_equal(corrupt_image(photo(224), name, 2, 7), expected)


@pytest.mark.parametrize("name", ["defocus_blur", "gaussian_blur", "motion_blur"])
def test_a_blur_reaches_as_far_across_a_small_view_as_across_a_large_one(name):
    large = np.array(Image.fromarray(corrupt_image(photo(224), name, 5, 0)).reduce(7)).astype(float)
    np.random.seed(0)
    unscaled = imagecorruptions.corrupt(photo(32), 5, name)
    assert abs(corrupt_image(photo(32), name, 5, 0) - large).mean() < abs(unscaled - large).mean() / 5


def test_noise_keeps_its_published_strength_in_a_small_view():
    grey = np.full((32, 32, 3), 128, np.uint8)
    spreads = [corrupt_image(grey, "gaussian_noise", severity, 0).std() / 255 for severity in SEVERITIES]
    assert spreads[:3] == pytest.approx([0.08, 0.12, 0.18], rel=0.05)
    assert all(a < b for a, b in pairwise(spreads))


def test_the_global_generator_is_handed_back():
    np.random.seed(3)
    corrupt_image(photo(32), "shot_noise", 1, 0)
    assert np.random.random() == np.random.RandomState(3).random()
