"""What holds for every head, on labels of every kind."""

import pytest
import torch

from rnc.errors import UserError
from rnc.heads.base import build_head
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace

every_head = pytest.mark.parametrize(
    "name", ["l1", "mse", "huber", "dex", "dldl_v2", "or", "corn", "lde", "l2cs"]
)
FEATURES = torch.rand(64, 2, generator=torch.Generator().manual_seed(0)) * 4 - 2
LABELS = FEATURES.double() * torch.tensor([8, 3]) - 5


def head_for(name, labels, **options):
    torch.manual_seed(0)
    return build_head(name, 2, LabelSpace.fit(labels.numpy(), LabelSettings(**options)))


@every_head
def test_it_learns_negative_fractional_vector_labels(name):
    head = head_for(name, LABELS, bin_width=1)
    for step in range(100):
        head.zero_grad()
        head.loss(head(FEATURES), LABELS).mean().backward()
        for weight in head.parameters():
            weight.data -= 0.15 * (1 - step / 100) * weight.grad.sign()
    errors = (head.predict(head(FEATURES)) - LABELS).abs().mean(0)
    assert (errors < 0.4 * (LABELS - LABELS.median(0).values).abs().mean(0)).all()


@every_head
@pytest.mark.parametrize("standardise", [False, True])
def test_it_starts_near_the_mean_label(name, standardise):
    labels = LABELS.square() + 300
    head = head_for(name, labels, bin_width=1, ranges=[(0, 900)] * 2, standardise=standardise)
    assert ((head.predict(head(torch.zeros(1, 2))) - labels.mean(0)).abs() < 0.15 * labels.std(0)).all()


@every_head
@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e9, 0), (1, 1e9)])
def test_with_standardise_the_unit_of_the_labels_changes_nothing(name, scale, offset):
    results = []
    for factor, shift in [(1, 0), (scale, offset)]:
        labels = LABELS * factor + shift
        head = head_for(name, labels, standardise=True)
        results.append((head.loss(head(FEATURES), labels), (head.predict(head(FEATURES)) - shift) / factor))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-4)


@every_head
@pytest.mark.parametrize("constant", [0.0, -7.3, 1e9])
def test_constant_labels_are_predicted(name, constant):
    labels = torch.full((64, 1), constant, dtype=torch.float64)
    head = head_for(name, labels, standardise=True)
    assert head.loss(head(FEATURES), labels).isfinite().all()
    torch.testing.assert_close(head.predict(head(FEATURES)), labels, rtol=1e-5, atol=1e-5)


@every_head
def test_labels_beyond_the_training_range_pull_the_prediction_their_way(name):
    head = head_for(name, LABELS, bin_width=1)
    labels = torch.tensor([[1e6, -1e6]], dtype=torch.float64)
    outputs = head(torch.zeros(1, 2))
    loss = head.loss(outputs, labels)
    (gradient,) = torch.autograd.grad(loss.sum(), outputs)
    moved = head.predict(outputs - 5 * gradient.sign()) - head.predict(outputs)
    assert loss.isfinite().all()
    assert moved.sign().tolist() == [[1, -1]]


@every_head
def test_outputs_stacked_along_the_batch_keep_their_own_losses(name):
    head = head_for(name, LABELS)
    outputs = head(FEATURES)
    stacked = head.loss(torch.cat([outputs, outputs * torch.nan]), LABELS.repeat(2, 1))
    torch.testing.assert_close(stacked[: len(LABELS)], head.loss(outputs, LABELS))


@every_head
def test_the_loss_never_waits_for_a_value_from_the_device(name):
    # Meta tensors hold no values, so reading one raises.
    head = head_for(name, LABELS).to("meta")
    assert head.loss(head(FEATURES.to("meta")), LABELS.to("meta")).shape == (64,)


def test_l2cs_refuses_labels_that_are_too_wide_for_its_own_bins():
    with pytest.raises(UserError, match="standardise"):
        head_for("l2cs", LABELS * 1e9)


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'dldl_v2'"):
        head_for("dldl", LABELS)
