"""`RnCLoss` as a module in someone's training loop: its errors, imports and use of autograd."""

import copy
import math
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import rnc
from rnc import RnCLoss

FEATURES, LABELS = torch.arange(24.0).view(4, 2, 3).sin(), torch.tensor([0.0, 1.0, 3.0, 4.5])


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("temperature", 0, ValueError),
        ("temperature", -1.0, ValueError),
        ("temperature", math.nan, ValueError),
        ("temperature", math.inf, ValueError),
        ("temperature", "2", TypeError),
        ("label_diff", "cosine", ValueError),
        ("feature_sim", "angular", ValueError),
        ("positives", 0, ValueError),
        ("positives", 2.5, TypeError),
    ],
)
def test_a_bad_setting_is_named(name, value, error):
    with pytest.raises(error, match=name):
        RnCLoss(**{name: value})


@pytest.mark.parametrize(
    ("features", "labels", "error", "message"),
    [
        (FEATURES[:, 0, 0], LABELS, ValueError, "features must be"),
        (FEATURES[..., None], LABELS, ValueError, "features must be"),
        (FEATURES[:0], LABELS[:0], ValueError, "features .* not empty"),
        (FEATURES[:1, 0], LABELS[:1], ValueError, "at least 2 embeddings"),
        (FEATURES.long(), LABELS, TypeError, "features .* torch.int64"),
        (FEATURES, LABELS[:3], ValueError, "labels has 3 rows but features has 4"),
        (FEATURES, LABELS[:, None, None], ValueError, "labels must be"),
        (FEATURES, LABELS.tolist(), TypeError, "labels .* list"),
        (FEATURES, torch.tensor([0, 1, math.nan, 2]), ValueError, r"labels .* row 2 is \[nan\]"),
        (FEATURES, torch.tensor([0, -math.inf, 1, 2]), ValueError, r"labels .* row 1 is \[-inf\]"),
    ],
)
def test_a_bad_batch_is_named(features, labels, error, message):
    with pytest.raises(error, match=message):
        RnCLoss()(features, labels)


@pytest.mark.parametrize(
    ("label_diff", "message"),
    [
        ("angular", r"labels must be \[batch, 2\]"),
        (lambda a, b: (a - b).abs(), r"label_diff .* expected \(4, 4\)"),
        (lambda a, b: a / b.T, "label_diff returned a NaN"),
    ],
)
def test_a_label_distance_that_does_not_fit_is_named(label_diff, message):
    with pytest.raises(ValueError, match=message):
        RnCLoss(label_diff=label_diff)(FEATURES, LABELS)


@pytest.mark.parametrize("method", [RnCLoss().lower_bound, RnCLoss().collapsed_value])
def test_the_reference_values_check_their_arguments(method):
    with pytest.raises(ValueError, match="views"):
        method(LABELS, views=0)
    with pytest.raises(ValueError, match="labels must be finite"):
        method(LABELS / 0)


@pytest.mark.parametrize("feature_sim", ["l2", "l1", "cosine"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_feature_that_is_not_finite_shows_in_the_loss_and_gradient(feature_sim, value):
    """A gradient scaler relies on this to skip the step."""
    features = FEATURES.clone()
    features[1, 0, 2] = value
    loss = RnCLoss(feature_sim=feature_sim)(features.requires_grad_(), LABELS)
    loss.backward()
    assert loss.isnan()
    assert not features.grad.isfinite().all()


def test_a_second_derivative_is_refused():
    features = FEATURES.clone().requires_grad_()
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(RnCLoss()(features, LABELS), features, create_graph=True)


def test_a_retained_graph_gives_the_gradient_again():
    features = FEATURES.clone().requires_grad_()
    loss = RnCLoss()(features, LABELS)
    loss.backward(retain_graph=True)
    once = features.grad.clone()
    loss.backward()
    assert torch.equal(features.grad, 2 * once)


@pytest.mark.parametrize("feature_sim", ["l2", "l1", "cosine"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_inputs_are_left_alone_and_the_value_needs_no_gradient(feature_sim, dtype):
    features, labels = FEATURES.to(dtype, copy=True).requires_grad_(), LABELS.to(dtype, copy=True)
    criterion = copy.deepcopy(RnCLoss(feature_sim=feature_sim))
    loss = criterion(features, labels)
    with torch.inference_mode():
        assert criterion(features, labels) == loss
    assert loss.dtype == dtype
    assert torch.equal(features, FEATURES.to(dtype)) and torch.equal(labels, LABELS.to(dtype))


def test_training_orders_the_features():
    torch.manual_seed(0)
    features, labels = torch.randn(20, 2, 8, requires_grad=True), torch.arange(20)
    criterion, optimiser = RnCLoss(), torch.optim.Adam([features], lr=0.5)
    for _ in range(100):
        optimiser.zero_grad()
        criterion(features, labels).backward()
        optimiser.step()
    assert (
        criterion(features, labels) < (criterion.lower_bound(labels) + criterion.collapsed_value(labels)) / 2
    )
    assert (features[:, 0] - features[0, 0]).norm(dim=1).diff().min() > 0


@pytest.mark.slow
def test_torch_is_imported_only_for_the_loss_and_nothing_else_is():
    script = """
import sys, rnc
assert "torch" not in sys.modules
import torch
before = set(sys.modules)
from rnc import RnCLoss
added = [name for name in set(sys.modules) - before if name.split(".")[0] not in sys.stdlib_module_names]
assert added and all(name.startswith(("rnc.losses", "rnc.triton_support")) for name in added), added
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(rnc.__file__).parents[1])
