"""RankSim's regulariser (Gong, Mori and Tung 2022): neighbours in label should rank alike in features."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from rnc.losses.rnc.label_distances import LabelDistance, l1


def ranksim_loss(
    features: Tensor, labels: Tensor, distance: LabelDistance = l1, interpolation: float = 2.0
) -> Tensor:
    """The loss of `features` [batch, dim] with `labels` [batch, k].

    Of the samples with one label it keeps the first, which in a shuffled batch is a random one. For each, it
    takes the mean squared difference between the two rankings of all, and it sums these.
    Labels on the host keep a GPU from being waited for.
    """
    distinct, inverse = labels.unique(dim=0, return_inverse=True)
    first = (inverse == torch.arange(len(distinct), device=labels.device)[:, None]).byte().argmax(1)
    embeddings = F.normalize(features[first.to(features.device, non_blocking=True)], dim=1)
    by_feature = _BlackBoxRanks.apply(embeddings @ embeddings.T, interpolation)
    by_label = _ranks(-distance(distinct, distinct)).to(features, non_blocking=True)
    return (by_feature - by_label).square().mean(1).sum()


def _ranks(scores: Tensor) -> Tensor:
    """Within each row, from 1/n for the highest score to 1 for the lowest. Ties keep their order."""
    count = scores.shape[1]
    places = torch.arange(1, count + 1, dtype=scores.dtype, device=scores.device) / count
    order = scores.argsort(dim=1, descending=True, stable=True)
    return torch.empty_like(scores).scatter_(1, order, places.expand_as(scores))


class _BlackBoxRanks(torch.autograd.Function):
    """Ranks are flat almost everywhere, so their gradient is a secant (Vlastelica et al. 2020)."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, interpolation: float) -> Tensor:
        ranks = _ranks(scores)
        ctx.save_for_backward(scores, ranks)
        ctx.interpolation = interpolation
        return ranks

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        scores, ranks = ctx.saved_tensors
        return (_ranks(scores + ctx.interpolation * upstream) - ranks) / ctx.interpolation, None
