"""The paper's theorems, and what the loss must not depend on."""

import math
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnc import RnCLoss
from tests.losses.rnc.formula import evaluate, formula

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
positive_counts = st.none() | st.integers(1, 40)


@st.composite
def batches(draw):
    labels = torch.tensor(draw(st.lists(st.integers(-12, 12), min_size=3, max_size=30)))
    torch.manual_seed(draw(st.integers(0, 2**31)))
    scale = draw(st.sampled_from([0.01, 1, 30]))
    return scale * torch.randn(len(labels), draw(st.integers(1, 3)), 5), labels


def assert_same(result, expected):
    assert result[0] == pytest.approx(expected[0], rel=1e-5, abs=1e-9)
    assert (result[1] - expected[1]).norm() <= 1e-4 * expected[1].norm() + 1e-9


def ordered_features(labels, views):
    """Points on a line, in units of the temperature: distances follow the labels' exactly."""
    return 2.0 * labels.double()[:, None, None].repeat(1, views, 1)


def is_delta_ordered(features, labels, delta):
    points, labels = features.flatten(0, 1), labels.repeat_interleave(features.shape[1])
    for i, point in enumerate(points):
        others = torch.arange(len(points)) != i
        s, d = -(points[others] - point).norm(dim=1) / 2, (labels[others] - labels[i]).abs()
        lead = s[:, None] - s
        if (lead[d[:, None] < d] <= 1 / delta).any() or (lead[d[:, None] == d].abs() >= delta).any():
            return False
    return True


@seeded
@given(batches(), positive_counts)
def test_the_loss_is_the_formula(batch, positives):
    assert_same(evaluate(RnCLoss(positives=positives), *batch), formula(*batch, positives=positives))


@seeded
@given(batches())
def test_the_lower_bound_counts_tied_distances(batch):
    features, labels = batch
    each = labels.repeat_interleave(features.shape[1]).tolist()
    groups = [Counter(abs(a - b) for b in each[:i] + each[i + 1 :]) for i, a in enumerate(each)]
    total = sum(size * math.log(size) for group in groups for size in group.values())
    expected = total / (len(each) * (len(each) - 1))
    assert RnCLoss().lower_bound(labels, features.shape[1]).item() == pytest.approx(expected, rel=1e-6)


@seeded
@given(batches(), positive_counts, st.sampled_from(["l2", "l1", "cosine"]))
def test_the_loss_is_never_below_the_bound(batch, positives, feature_sim):
    features, labels = batch
    criterion = RnCLoss(positives=positives, feature_sim=feature_sim)
    assert criterion(features, labels) >= criterion.lower_bound(labels, features.shape[1]) - 1e-6


@seeded
@given(batches(), positive_counts, st.sampled_from(["l2", "l1"]))
def test_the_bound_can_be_approached(batch, positives, feature_sim):
    features, labels = batch
    criterion, views = RnCLoss(positives=positives, feature_sim=feature_sim), features.shape[1]
    loss = criterion(30 * ordered_features(labels, views), labels)
    assert loss.item() == pytest.approx(criterion.lower_bound(labels, views).item(), abs=1e-6)


@pytest.mark.parametrize("delta", [0.3, 0.9])
def test_a_loss_near_the_bound_forces_order(delta):
    torch.manual_seed(0)
    labels, criterion = torch.tensor([0, 1, 2, 4]), RnCLoss()
    # Any one anchor's excess over its bound is at most 8 x 7 times the mean's. A pair out of order
    # costs the first of these at least, and an uneven tie (in a group of up to 4) about the second.
    margin = min(math.log1p(math.exp(-1 / delta) / 4), 2 * math.log(math.cosh(delta / 2))) / 56
    outcomes = set()
    for stretch in (0.5, 1, 2, 3, 5, 8, 12, 20):
        for noise in (0, 0.01, 0.1, 0.3, 1, 3):
            features = stretch * ordered_features(labels, 2) + noise * torch.randn(4, 2, 1)
            near = bool(criterion(features, labels) - criterion.lower_bound(labels) < margin)
            outcomes.add((near, is_delta_ordered(features, labels, delta)))
    assert outcomes - {(False, True)} == {(True, True), (False, False)}


@seeded
@given(batches(), positive_counts)
def test_the_collapsed_value_is_the_loss_of_equal_features(batch, positives):
    features, labels = batch
    expected, _ = formula(torch.ones_like(features), labels, positives=positives)
    value = RnCLoss(positives=positives).collapsed_value(labels, features.shape[1])
    assert value.item() == pytest.approx(expected, rel=1e-6)


@seeded
@given(batches(), positive_counts)
def test_the_order_of_rows_and_views_does_not_matter(batch, positives):
    features, labels = batch
    criterion, order = RnCLoss(positives=positives), torch.randperm(len(labels))
    loss, gradient = evaluate(criterion, features, labels)
    assert_same(evaluate(criterion, features[order].flip(1), labels[order]), (loss, gradient[order].flip(1)))


@seeded
@given(batches())
def test_shifting_and_rotating_the_features_does_not_matter(batch):
    features, labels = batch
    rotation = torch.linalg.qr(torch.randn(5, 5, dtype=torch.float64)).Q
    moved = features.double() @ rotation + 1000 * torch.randn(5)
    loss, gradient = evaluate(RnCLoss(), features, labels)
    assert_same(evaluate(RnCLoss(), moved, labels), (loss, gradient.double() @ rotation))


@settings(seeded, max_examples=150)
@given(
    batches(),
    st.sampled_from([0.1, -1.8, 1 / 3, 0.0254, 86400.0]),
    st.floats(-2000, 2000),
    st.sampled_from([torch.float32, torch.float64]),
)
def test_the_labels_units_do_not_matter(batch, scale, offset, dtype):
    features, labels = batch
    converted = ((labels.double() + offset) * scale).to(dtype)
    assert_same(evaluate(RnCLoss(), features, converted), evaluate(RnCLoss(), features, labels))
