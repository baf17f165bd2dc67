import numpy as np
import pytest
import torch
from scipy.stats import rankdata
from torch.nn import functional as F

from rnc.losses.ranksim import ranksim_loss


def directions(*degrees):
    angles = torch.tensor(degrees, dtype=torch.float64).deg2rad()
    return torch.stack([angles.cos(), angles.sin()], 1)


def test_worked_examples():
    labels = torch.tensor([[0.0], [1], [3]], dtype=torch.float64)
    assert ranksim_loss(directions(0, 10, 30), labels) == 0
    # With the last two swapped, the first two anchors each have two ranks off by 1/3; the last is
    # nearer to the first than to the second, so it has too.
    assert ranksim_loss(directions(0, 30, 10), labels).item() == pytest.approx(3 * (2 / 9) / 3)


def test_value_and_black_box_gradient_follow_the_definition():
    torch.manual_seed(0)
    features = torch.randn(12, 5, dtype=torch.float64, requires_grad=True)
    labels = torch.randn(12, 2, dtype=torch.float64)
    cosines = F.cosine_similarity(features[:, None], features, dim=2)
    scores, gaps = cosines.detach().numpy(), (labels[:, None] - labels).abs().sum(2).numpy()

    def ranks(values):
        return rankdata(-values, axis=1) / 12

    misses = ranks(scores) - ranks(-gaps)
    secant = -(ranks(scores) - ranks(scores + 2 * (2 * misses / 12))) / 2
    ours = ranksim_loss(features, labels)
    assert np.any(secant)
    assert ours.item() == pytest.approx((misses**2).mean(1).sum())
    expected = torch.autograd.grad(cosines, features, torch.tensor(secant))
    torch.testing.assert_close(torch.autograd.grad(ours, features), expected)


def test_descending_the_gradient_orders_the_features():
    torch.manual_seed(0)
    features, labels = torch.randn(16, 8, requires_grad=True), torch.rand(16, 1, dtype=torch.float64)
    before = ranksim_loss(features, labels)
    for _ in range(50):
        features.data -= torch.autograd.grad(ranksim_loss(features, labels), features)[0]
    assert ranksim_loss(features, labels) < 0.2 * before


def test_only_one_sample_of_each_label_counts():
    features, labels = directions(0, 30, 77, 10, 140), torch.tensor([[0.0], [1], [0], [3], [1]])
    assert ranksim_loss(features, labels) == ranksim_loss(features[[0, 1, 3]], labels[[0, 1, 3]])
    assert ranksim_loss(features, torch.ones(5, 1)) == 0
