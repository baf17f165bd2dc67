from math import radians, sin

import pytest
import torch

from rnc.losses.ordinal_entropy import ordinal_entropy_loss


def chord(degrees):
    return 2 * sin(radians(degrees) / 2)


def loss_at(degrees, labels):
    """For features of length 3 at these angles in a plane. The gradient must be finite."""
    angles = torch.tensor(degrees, dtype=torch.float32).deg2rad()
    features = (3 * torch.stack([angles.cos(), angles.sin()], 1)).requires_grad_()
    loss = ordinal_entropy_loss(features, torch.tensor(labels, dtype=torch.float64)[:, None])
    assert torch.autograd.grad(loss, features)[0].isfinite().all()
    return loss.item()


# Centres at 0, 60 and 180 degrees for the labels 0, 1 and 4, whose gaps 1, 4 and 3 weigh 0, 3/4 and 2/4.
DIVERSITY = (3 / 4 * chord(180) + 2 / 4 * chord(120)) / 3


def test_it_is_tightness_minus_diversity():
    assert loss_at([20, 60, -20, 180], [0, 1, 0, 4]) == pytest.approx(chord(20) - DIVERSITY, abs=1e-6)


def test_when_all_labels_differ_only_diversity_is_left():
    assert loss_at([0, 60, 180], [0, 1, 4]) == pytest.approx(-DIVERSITY, abs=1e-6)


def test_when_all_labels_are_equal_only_tightness_is_left():
    assert loss_at([20, -20], [5, 5]) == pytest.approx(chord(20), abs=1e-6)


def test_collapsed_features_give_zero():
    assert loss_at([0, 0, 0, 0], [0, 0, 1, 4]) == pytest.approx(0, abs=1e-5)
