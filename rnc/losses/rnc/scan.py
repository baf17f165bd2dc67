"""The loss and its derivative for some anchors, from running sums over their tie groups.

With D_g the sum of exp(s) over group g and every farther one, and w_g the positives in group g,
an anchor's loss is  sum_g w_g log D_g - sum_k share_k s_k,  where share_k = w_g / size_g for k in g.
Its derivative by s_k is  exp(s_k) sum_{g no farther than k} w_g / D_g - share_k.

Tensors over pairs are [views, anchors, views, samples].
"""

import math

import torch
from torch import Tensor

from rnc.losses.rnc.ranking import TieGroups


def exp_range(dtype: torch.dtype) -> float:
    """The widest spread of similarities whose exponentials, and sums of those, `dtype` can hold."""
    return 2 * (-math.log(torch.finfo(dtype).tiny) - 12)


def scan(distances: Tensor, groups: TieGroups, first: int, reach: float) -> tuple[Tensor, Tensor]:
    """Return the anchors' summed loss and its derivative by each similarity.

    `distances` are minus the similarities and lie in [0, reach]; the anchors start at sample `first`.
    """
    fits = reach <= exp_range(distances.dtype)
    similarities = (reach / 2 if fits else 0) - distances
    _self_pairs(similarities, first).zero_()
    positives = groups.positives.to(distances.dtype)
    index = groups.of_sample.expand(len(distances), -1, -1)

    share: Tensor | float = 1.0
    attraction = similarities
    if groups.positives is not groups.sizes:
        share = (positives / groups.sizes.clamp(min=1)).gather(1, groups.of_sample)[:, None]
        attraction = similarities * share
    attraction = attraction.sum((2, 3))

    running_sums = _plain_sums if fits else _log_sums
    log_denominators, repulsion = running_sums(similarities, index, positives, first)
    loss = (log_denominators.mul_(positives).sum(2) - attraction).sum(dtype=torch.float64)
    derivative = repulsion.sub_(share)
    _self_pairs(derivative, first).zero_()
    return loss, derivative


def _plain_sums(similarities: Tensor, index: Tensor, positives: Tensor, first: int) -> tuple[Tensor, Tensor]:
    exps = similarities.exp_()
    _self_pairs(exps, first).zero_()
    per_group = exps.new_zeros(len(exps), *positives.shape).scatter_add_(2, index, exps.sum(2))
    denominators = per_group.cumsum_(2).clamp_(min=torch.finfo(exps.dtype).tiny)
    factors = (positives / denominators).flip(2).cumsum_(2).flip(2)
    return denominators.log_(), exps.mul_(factors.gather(2, index)[:, :, None])


def _log_sums(similarities: Tensor, index: Tensor, positives: Tensor, first: int) -> tuple[Tensor, Tensor]:
    """The same in logarithms: slower, but good for any spread."""
    nothing = -1e300  # stands for log 0, and unlike -inf survives being multiplied by 0
    _self_pairs(similarities, first).fill_(nothing)
    peaks = similarities.new_full((len(similarities), *positives.shape), nothing)
    peaks.scatter_reduce_(2, index, similarities.amax(2), "amax")
    exps = similarities.sub_(peaks.gather(2, index)[:, :, None]).exp_()
    per_group = torch.zeros_like(peaks).scatter_add_(2, index, exps.sum(2))
    log_denominators = per_group.log_().add_(peaks).logcumsumexp(2).clamp_(min=nothing)
    log_factors = (positives.log() - log_denominators).flip(2).logcumsumexp(2).flip(2)
    return log_denominators, exps.mul_(log_factors.add_(peaks).exp_().gather(2, index)[:, :, None])


def _self_pairs(pairs: Tensor, first: int) -> Tensor:
    return pairs.diagonal(first, 1, 3).diagonal(0, 0, 1)
