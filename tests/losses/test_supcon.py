import pytest
import torch
from pytorch_metric_learning.losses import NTXentLoss, SupConLoss

from rnc.losses.supcon import supcon_loss


def assert_matches(oracle, views, classes, flat_classes):
    torch.manual_seed(0)
    features = torch.randn(len(classes), views, 8, dtype=torch.float64, requires_grad=True)
    ours = supcon_loss(features, classes, oracle.temperature)
    expected = oracle(features.flatten(0, 1), flat_classes.repeat_interleave(views))
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(torch.autograd.grad(ours, features), torch.autograd.grad(expected, features))


def test_with_a_class_per_sample_it_is_nt_xent():
    assert_matches(NTXentLoss(0.5), 2, torch.arange(6)[:, None], torch.arange(6))


@pytest.mark.parametrize("views", [2, 3])
def test_positives_share_their_class_in_every_dimension(views):
    classes = torch.tensor([[0, 0], [0, 1], [0, 0], [1, 0], [0, 0], [0, 1]])
    assert_matches(SupConLoss(0.1), views, classes, torch.tensor([0, 1, 0, 2, 0, 1]))


def test_one_view_is_refused():
    with pytest.raises(ValueError, match="2 views"):
        supcon_loss(torch.ones(4, 1, 8), torch.arange(4)[:, None], 0.1)
