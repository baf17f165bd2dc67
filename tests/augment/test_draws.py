import numpy as np
import pytest
import torch
from scipy.stats import chisquare, ks_2samp
from torchvision.transforms import ColorJitter, RandomResizedCrop

from rnc.augment.draws import evaluation_recipes, training_recipes
from rnc.augment.settings import ViewSettings

DRAWS = 3000


def drawn(shape=(144, 192), **settings):
    shapes = np.tile(shape, (DRAWS, 1))
    return training_recipes(shapes, ViewSettings(size=48, **settings), np.random.default_rng(0))


def assert_same_distributions(ours, theirs):
    for column in range(ours.shape[1]):
        assert ks_2samp(ours[:, column], theirs[:, column], method="asymp").pvalue > 1e-3, column


# The small shape shows rounding; in the last two, many draws end in the central fallback.
@pytest.mark.parametrize(
    ("shape", "min_area"), [((144, 192), 0.2), ((7, 6), 0.2), ((200, 41), 0.2), ((50, 50), 0.97)]
)
def test_crops_have_torchvisions_distribution(shape, min_area):
    def described(boxes):
        return np.c_[boxes, boxes[:, 2] * boxes[:, 3], boxes[:, 2] / boxes[:, 3], boxes[:, :2] + boxes[:, 2:]]

    torch.manual_seed(0)
    source = torch.empty(3, *shape)
    theirs = [RandomResizedCrop.get_params(source, (min_area, 1), (3 / 4, 4 / 3)) for _ in range(DRAWS)]
    ours = drawn(shape, min_area=min_area)
    assert_same_distributions(described(np.c_[ours["corner"], ours["extent"]]), described(np.array(theirs)))


def test_jitter_has_torchvisions_factors_and_takes_every_order_equally():
    torch.manual_seed(0)
    jitter = ColorJitter(0.4, 0.4, 0.4, 0.1)
    ranges = (jitter.brightness, jitter.contrast, jitter.saturation, jitter.hue)
    ours = drawn()
    assert_same_distributions(
        ours["factors"], np.array([jitter.get_params(*ranges)[1:] for _ in range(DRAWS)])
    )
    counts = np.unique(ours["order"], axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert chisquare(counts).pvalue > 1e-3


def test_optional_steps_are_independent_and_as_frequent_as_set():
    ours = drawn()
    taken = np.array([ours["flip"], ours["jitter"], ours["greyscale"]])
    assert taken.mean(1) == pytest.approx([0.5, 0.8, 0.2], abs=0.03)
    assert np.corrcoef(taken) == pytest.approx(np.eye(3), abs=0.06)
    assert not drawn(flip=0)["flip"].any()


def test_stretched_views_leave_out_no_part_of_a_panorama():
    shape = (100, 900)
    (whole,) = evaluation_recipes(np.array([shape]), ViewSettings(size=48, stretch=True))
    assert [whole[key].tolist() for key in ("corner", "extent", "resized")] == [[0, 0], [100, 900], [48, 48]]
    crops = drawn(shape, min_area=0.8, stretch=True)
    shares = crops["extent"].prod(1) / np.prod(shape)
    assert np.quantile(shares, [0, 0.5, 1]) == pytest.approx([0.8, 0.86, 1], abs=0.02)
    assert (crops["corner"] + crops["extent"] <= shape).all()
