"""Label distances tie exactly when they would without the labels' rounding."""

import math

import pytest
import torch

from rnc import RnCLoss
from tests.losses.rnc.formula import assert_close, evaluate, formula


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def check(labels, exact_labels, label_diff="l1", exact_diff=None):
    features = torch.randn(len(labels), 2, 4)
    expected = formula(features, exact_labels, label_diff=exact_diff or label_diff)
    assert_close(evaluate(RnCLoss(label_diff=label_diff), features, labels), expected, 1e-6, 1e-5)


@pytest.mark.parametrize("labels", [[1.0, 2.0, 3.0], [0.1, 0.2, 0.3]])
def test_rounding_does_not_break_a_tie(labels):
    features = torch.tensor([0.0, 1.0, 5.0])[:, None, None].repeat(1, 2, 1)
    assert RnCLoss()(features, torch.tensor(labels)).item() == pytest.approx(1.031, abs=5e-4)


UNITS = {
    "tenths": lambda steps: steps / 10,
    "tenths in float64": lambda steps: steps.double() / 10,
    "float64 that was float32": lambda steps: (steps / 10).double(),
    "tenths in float16": lambda steps: (steps / 10).half(),
    "sevenths": lambda steps: steps / 7,
    "fahrenheit": lambda steps: (steps - 30) / 10 * 1.8 + 32,
    "kelvin": lambda steps: steps / 10 + 273.15,
    "standardised": lambda steps: (steps / 10 - 2.937) / 1.71,
    "years": lambda steps: 2000 + steps / 12,
    "tiny": lambda steps: steps * 1e-20,
    "huge": lambda steps: steps * 1e20,
    "every float32 whole number": lambda steps: 16_000_000.0 + steps,
    "every float32 step": lambda steps: 1e9 + 64.0 * steps,
    "seconds": lambda steps: 1e9 + steps.double(),
    "milliseconds": lambda steps: 1e9 + steps.double() / 1000,
    "nanoseconds": lambda steps: 1_700_000_000_000_000_000 + steps,
}


@pytest.mark.parametrize("unit", UNITS)
def test_scalar_labels_in_any_unit(unit):
    steps = torch.randint(60, (70,))
    check(UNITS[unit](steps), steps)


@pytest.mark.parametrize(
    "unit", ["tenths", "tenths in float64", "float64 that was float32", "years", "seconds"]
)
@pytest.mark.parametrize("label_diff", ["l1", "l2"])
def test_vector_labels_in_any_unit(unit, label_diff):
    steps = torch.randint(7, (40, 3))
    check(UNITS[unit](steps), steps, label_diff)


def test_angles_on_a_grid():
    degrees = torch.randint(-6, 7, (40, 2)).double() * 5
    check(degrees.float().deg2rad(), degrees.deg2rad(), "angular")


def test_angles_wrap_around():
    features = torch.randn(4, 2, 4)
    labels = torch.tensor([[0, 3.1], [0, -3.1], [0.2, 2.0], [0.1, 0]])
    turned = labels + torch.tensor([[0, 0], [0, 2 * math.pi], [0, 0], [0, 0]])
    criterion = RnCLoss(label_diff="angular")
    assert criterion(features, labels) == criterion(features, turned) != RnCLoss()(features, labels)


@pytest.mark.parametrize(
    "distance",
    [torch.cdist, lambda a, b: (a - b.T) ** 2, lambda a, b: 1000 * (a - b.T).abs() - 50_000],
    ids=["cdist", "squared", "negative"],
)
@pytest.mark.parametrize("unit", ["tenths", "tenths in float64"])
def test_a_callable_that_orders_as_l1_does(distance, unit):
    steps = torch.randint(20, (40,))
    check(UNITS[unit](steps), steps, distance, "l1")


def test_a_callable_with_an_order_of_its_own():
    exponents = torch.randint(6, (30,))
    check(3**exponents, exponents, lambda a, b: (a / b.T).log().abs(), "l1")


def test_labels_that_differ_only_by_rounding_are_equal():
    labels = torch.tensor([0.1, 0.1 + 0.2, 0.3, 0.5, 0.7], dtype=torch.float64)
    check(labels, torch.tensor([1, 3, 3, 5, 7]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_continuous_labels_do_not_tie(dtype):
    labels = torch.randn(70, dtype=dtype)
    check(labels, labels)


def test_continuous_labels_tie_only_within_their_own_rounding():
    torch.manual_seed(1)
    labels = 100 * torch.rand(400)
    exact = labels.double()
    distances, order = (exact[:, None] - exact).abs().sort()
    magnitudes = exact[order][:, 1:] + exact[order][:, :-1] + 2 * exact[:, None]
    could_tie = distances.diff() <= 1.1 * 2**-24 * magnitudes
    # Each tied pair of one-view samples adds 2 log 2 to the sum in L*.
    ties = RnCLoss().lower_bound(labels, views=1).item() * 400 * 399 / (2 * math.log(2))
    assert 0 < round(ties) <= could_tie.sum()


def test_large_labels_do_not_blur_small_ones():
    outlier = torch.cat([torch.rand(40), torch.tensor([1e7 + 0.5])])
    check(outlier, outlier)
    nine_decades = 10 ** (torch.rand(60) * 9 - 3)
    check(nine_decades, nine_decades)
