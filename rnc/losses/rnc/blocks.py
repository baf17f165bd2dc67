"""The loss and its gradient over a batch, in blocks of anchors that bound the memory."""

from collections.abc import Iterator

import torch
from torch import Tensor

from rnc.losses.rnc.ranking import Ranking
from rnc.losses.rnc.scan import exp_range, scan
from rnc.losses.rnc.similarities import Similarity

BLOCK_PAIRS = 2**26  # pairs whose distances are held at once
CPU_STEP_PAIRS = 2**19  # pairs worked on at once: a CPU wants them in its cache,
GPU_STEP_PAIRS = 2**24  # and a GPU wants few launches
STRIP_ROWS = 128


def runs(start: int, stop: int, length: int) -> Iterator[slice]:
    length = max(length, 1)
    return (slice(first, min(first + length, stop)) for first in range(start, stop, length))


def steps(ranking: Ranking, anchors: slice) -> Iterator[slice]:
    """Cut a run of anchor samples into the pieces that are worked on at once."""
    pairs = CPU_STEP_PAIRS if ranking.order.is_cpu else GPU_STEP_PAIRS
    return runs(anchors.start, anchors.stop, pairs // (ranking.samples * ranking.views**2))


def loss_and_gradient(
    features: Tensor, ranking: Ranking, kind: type[Similarity], temperature: float, with_gradient: bool
) -> tuple[Tensor, Tensor | None]:
    """The mean loss of `features` [samples, views, dim], and its gradient if asked for."""
    samples, views, _ = features.shape
    count = samples * views
    rows = (ranking.order * views + torch.arange(views, device=features.device)[:, None]).flatten()
    similarity = kind(features.flatten(0, 1).index_select(0, rows), temperature)
    result_dtype = torch.promote_types(features.dtype, torch.float32)
    float32_will_do = 1e-6 < similarity.reach <= exp_range(torch.float32) and ranking.positives >= 64
    dtype = result_dtype if float32_will_do else torch.float64

    loss = features.new_zeros((), dtype=torch.float64)
    gradient = features.new_zeros(count, features.shape[2], dtype=result_dtype)
    everyone = slice(0, count)
    for block in runs(0, samples, BLOCK_PAIRS // (count * views)):
        whole = block == slice(0, samples)
        anchors = torch.arange(count, device=features.device).view(views, samples)[:, block].flatten()
        pairs = features.new_empty(len(anchors), count, dtype=dtype)
        for strip in runs(0, len(anchors), STRIP_ROWS):
            if whole:
                distances = similarity.distances(strip, slice(strip.start, count), dtype)
                pairs[strip, strip.start :] = distances
                pairs[strip.stop :, strip] = distances[:, len(distances) :].T
            else:
                pairs[strip] = similarity.distances(anchors[strip], everyone, dtype)
        for step in steps(ranking, block):
            distances = pairs.view(views, -1, views, samples)[
                :, step.start - block.start : step.stop - block.start
            ]
            part, derivative = scan(distances, ranking.tie_groups(step), step.start, similarity.reach)
            loss += part
            similarity.pair_weights(derivative, distances)
        if not with_gradient:
            continue
        if whole:
            for strip in runs(0, count, STRIP_ROWS):
                gradient[strip] = similarity.pull(pairs[strip] + pairs[:, strip].T, strip, everyone)
        else:
            for strip in runs(0, len(anchors), STRIP_ROWS):
                gradient[anchors[strip]] += similarity.pull(pairs[strip], anchors[strip], everyone)
            for strip in runs(0, count, STRIP_ROWS):
                gradient[strip] += similarity.pull(pairs[:, strip].T, strip, anchors)
    terms = count * ranking.positives
    loss = (loss / terms).to(result_dtype)
    if not with_gradient:
        return loss, None
    gradient = similarity.feature_gradient(gradient).div_(terms)
    return loss, gradient.index_select(0, rows.argsort()).view(features.shape)
