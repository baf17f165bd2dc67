"""Each head's loss and prediction against a library's, or against its definition written out plainly."""

import numpy as np
import pytest
import torch
from coral_pytorch.dataset import corn_label_from_logits, levels_from_labelbatch, proba_to_label
from coral_pytorch.losses import coral_loss, corn_loss
from torch import nn
from torch.nn import functional as F

from rnc.heads.base import build_head
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace

# Negative and fractional labels, and bins whose width is not 1, so that a slip of units shows.
CENTRES = torch.linspace(-6, 6, 25, dtype=torch.float64)
LABELS = torch.tensor([-6, -5.9, -3.3, -0.5, 0, 0.7, 2.2, 5.8, 6], dtype=torch.float64)
RANKS = torch.tensor([0, 0, 5, 11, 12, 13, 16, 24, 24])


def head_for(name, labels):
    return build_head(name, 4, LabelSpace.fit(labels.numpy(), LabelSettings(bin_width=0.5)))


def random_outputs(head):
    generator = torch.Generator().manual_seed(0)
    return 2 * torch.randn(len(LABELS), head.linear.out_features, generator=generator) + 1


def gaussian(sigma):
    density = torch.distributions.Normal(LABELS[:, None], sigma).log_prob(CENTRES).exp()
    return density / density.sum(1, keepdim=True)


def dldl_v2(outputs):
    divergence = F.kl_div(outputs.log_softmax(1), gaussian(sigma=2 * 0.5), reduction="batchmean")
    return divergence + F.l1_loss(outputs.softmax(1) @ CENTRES, LABELS)


def l2cs_mean(outputs):
    return outputs.softmax(1) @ torch.tensor([-6.0, -3, 0, 3, 6], dtype=torch.float64)


def l2cs(outputs):
    classes = torch.tensor([0, 0, 1, 2, 2, 2, 3, 4, 4])
    return F.cross_entropy(outputs, classes) + F.mse_loss(l2cs_mean(outputs), LABELS)


LOSSES = {
    "l1": lambda o: nn.L1Loss()(o[:, 0], LABELS),
    "mse": lambda o: nn.MSELoss()(o[:, 0], LABELS),
    "huber": lambda o: nn.SmoothL1Loss(beta=1)(o[:, 0], LABELS),
    "dex": lambda o: nn.CrossEntropyLoss()(o, RANKS),
    "dldl_v2": dldl_v2,
    "lde": lambda o: -(gaussian(sigma=3.5) * o.softmax(1).log()).sum(1).mean(),
    "l2cs": l2cs,
    # CORAL differs from OR in its layer, and has the same loss.
    "or": lambda o: coral_loss(o, levels_from_labelbatch(RANKS, 25)),
    "corn": lambda o: corn_loss(o, RANKS, 25),
}
PREDICTIONS = {
    **dict.fromkeys(["l1", "mse", "huber"], lambda o: o[:, 0]),
    **dict.fromkeys(["dex", "dldl_v2", "lde"], lambda o: o.softmax(1) @ CENTRES),
    "l2cs": l2cs_mean,
    "or": lambda o: CENTRES[proba_to_label(o.sigmoid())],
    "corn": lambda o: CENTRES[corn_label_from_logits(o)],
}


@pytest.mark.parametrize("name", LOSSES)
def test_loss_gradient_and_prediction(name):
    head = head_for(name, LABELS[:, None])
    outputs = random_outputs(head).requires_grad_()
    ours, expected = head.loss(outputs, LABELS[:, None]).mean(), LOSSES[name](outputs.double())
    assert ours.item() == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(torch.autograd.grad(ours, outputs), torch.autograd.grad(expected, outputs))
    predictions = head.predict(outputs)[:, 0]
    torch.testing.assert_close(predictions, PREDICTIONS[name](outputs.double()), rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", LOSSES)
def test_a_vector_head_is_one_scalar_head_per_dimension(name):
    labels = torch.stack([LABELS, 100 + 3 * LABELS.flip(0)], 1)
    head, parts = head_for(name, labels), [head_for(name, column) for column in labels.split(1, 1)]
    outputs = random_outputs(head)
    blocks = outputs.split([part.linear.out_features for part in parts], 1)
    losses = [p.loss(o, y) for p, o, y in zip(parts, blocks, labels.split(1, 1), strict=True)]
    predictions = [p.predict(o) for p, o in zip(parts, blocks, strict=True)]
    torch.testing.assert_close(head.loss(outputs, labels), (losses[0] + losses[1]) / 2)
    torch.testing.assert_close(head.predict(outputs), torch.cat(predictions, 1))


@pytest.mark.parametrize("name", ["or", "corn"])
def test_an_ordinal_head_that_has_learnt_its_labels_predicts_their_bin_centres(name):
    head = head_for(name, LABELS[:, None])
    outputs = torch.zeros(len(LABELS), 24, requires_grad=True)
    (gradient,) = torch.autograd.grad(head.loss(outputs, LABELS[:, None]).mean(), outputs)
    np.testing.assert_array_equal(head.predict(-20 * gradient.sign())[:, 0], CENTRES[RANKS])
