"""The loss and its gradient over a batch, as a sum over blocks of anchors.

Anchors are independent: a block needs every feature, but nothing from any other block.
Embeddings are numbered view by view, and within a view in the ranking's order of samples.
"""

import math

import torch
from torch import Tensor

from rnc.losses.rnc import tiling
from rnc.losses.rnc.ranking import Ranking
from rnc.losses.rnc.scan import exp_range, scan
from rnc.losses.rnc.similarity import ALL, Similarity


def loss_and_gradient(
    features: Tensor,
    ranking: Ranking,
    own: range,
    kind: type[Similarity],
    temperature: float,
    with_gradient: bool,
    with_bounds: bool,
) -> tuple[Tensor, Tensor | None]:
    """The `own` anchors' part of the loss of `features` [samples, views, dim]; its gradient if asked for.

    The first result is [3]: the loss, and with `with_bounds` its lower bound and its collapsed value.
    """
    samples, views, _ = features.shape
    rows = (ranking.order * views + torch.arange(views, device=features.device)[:, None]).flatten()
    points = features.flatten(0, 1).index_select(0, rows)
    points = points.to(torch.promote_types(points.dtype, torch.float32))
    similarity = kind(points, temperature)
    if not math.isfinite(similarity.reach):
        nothing = torch.full_like(features, math.nan) if with_gradient else None
        return points.new_full((3,), math.nan), nothing

    # With few positives the loss can be close to 0, where float32 would keep few of its digits.
    float32_will_do = 1e-6 < similarity.reach <= exp_range(torch.float32) and ranking.positives >= 64
    dtype = points.dtype if float32_will_do else torch.float64
    totals = points.new_zeros(3, dtype=torch.float64)
    gradient = None
    embeddings = torch.arange(len(points), device=points.device).view(views, samples)
    for block in tiling.blocks(own, len(points) * views):
        anchors = embeddings[:, block].flatten()
        pairs = similarity.distances(anchors, dtype)
        _scan_block(similarity, ranking, block, pairs, totals, with_bounds)
        if with_gradient:
            gradient = torch.zeros_like(points) if gradient is None else gradient
            _add_gradient(similarity, anchors, pairs, gradient)
        del pairs  # before the next block's are made

    terms = len(points) * ranking.positives
    if gradient is not None:
        gradient = gradient.index_select(0, rows.argsort()).view(features.shape)
        gradient *= similarity.gradient_scale / terms
    return (totals / terms).to(points.dtype), gradient


def _scan_block(
    similarity: Similarity, ranking: Ranking, block: slice, pairs: Tensor, totals: Tensor, with_bounds: bool
) -> None:
    """Add the block's sums to `totals`, and turn its `pairs` from distances into weights."""
    views = ranking.views
    for step in tiling.steps(block.stop - block.start, pairs.shape[1] * views, pairs):
        distances = pairs.view(views, -1, views, ranking.samples)[:, step]
        first = block.start + step.start
        groups = ranking.tie_groups(slice(first, block.start + step.stop))
        loss, derivative = scan(distances, groups, first, similarity.reach)
        totals[0].add_(loss)
        if with_bounds:
            totals[1:].add_(groups.bounds(), alpha=views)
        similarity.store_weights(derivative, distances)


def _add_gradient(similarity: Similarity, anchors: Tensor, weights: Tensor, gradient: Tensor) -> None:
    """A pair moves both of its ends. The whole batch moves both in one product, by adding the transpose."""
    whole_batch = len(anchors) == len(gradient)
    for strip in tiling.strips(weights.T):
        # Copying the columns before transposing them is several times kinder to the cache.
        incoming = weights[:, strip].contiguous().T
        if whole_batch:
            similarity.pull(weights[strip] + incoming, strip, ALL, gradient[strip])
        else:
            similarity.pull(incoming.clone(), strip, anchors, gradient[strip])
    if not whole_batch:
        for strip in tiling.strips(weights):
            part = gradient[anchors[strip]]
            similarity.pull(weights[strip], anchors[strip], ALL, part)
            gradient[anchors[strip]] = part
