"""A batch's distinct labels, and how far rounding may have moved each: this decides what counts as a tie."""

from typing import NamedTuple

import torch
from torch import Tensor

# Distances are worked out in float64, so float64 labels need room for that arithmetic too.
FLOAT64_PRECISION = 16 * torch.finfo(torch.float64).eps


class DistinctLabels(NamedTuple):
    values: Tensor  # [m, k] in float64, ascending
    radii: Tensor  # [m]: the rounding error of each, summed over its columns
    ids: Tensor  # [batch]: the one that each sample has


def distinct_labels(labels: Tensor) -> DistinctLabels:
    """Reduce `labels` [batch, k] to its distinct rows."""
    columns = [_distinct_column(column) for column in labels.unbind(1)]
    if len(columns) == 1:
        return columns[0]
    ids = torch.zeros_like(columns[0].ids)
    for column in columns:
        codes, ids = (ids * len(column.values) + column.ids).unique(return_inverse=True)
    example = torch.empty_like(codes).scatter_(0, ids, torch.arange(len(ids), device=ids.device))
    values = torch.cat([column.values[column.ids[example]] for column in columns], dim=1)
    radii = torch.stack([column.radii[column.ids[example]] for column in columns]).sum(0)
    return DistinctLabels(values, radii, ids)


def _distinct_column(column: Tensor) -> DistinctLabels:
    values, ids = column.double().unique(return_inverse=True)
    precision = _precision(values, column.dtype)
    if precision == 0:
        return DistinctLabels(values[:, None], torch.zeros_like(values), ids)

    gaps = values.diff()
    mean_gap = gaps.mean(0, keepdim=True)
    room = torch.maximum(torch.cat([mean_gap, gaps]), torch.cat([gaps, mean_gap]))
    error = values.abs().mul_(precision / 2)
    # Where labels take every step of their format, their radii must not chain them into one tie.
    radii = torch.minimum(error, room.clamp_(max=mean_gap) / 8)

    # Labels that differ only by rounding, like 0.3 and 0.1 + 0.2, become one.
    is_new = torch.cat([gaps.new_ones(1, dtype=torch.bool), gaps > radii[:-1] + radii[1:]])
    kept = is_new.nonzero()[:, 0]
    values, radii = values[kept], radii[kept]

    # A change of units (centring above all) leaves small labels with the error of typical ones.
    # Labels on a grid need this allowance. Continuous ones, whose smallest gap is tiny, get next to none.
    radii += torch.minimum(4 * error.median(), values.diff().min() / 2048)
    return DistinctLabels(values[:, None], radii, is_new.cumsum(0)[ids] - 1)


def _precision(values: Tensor, stored_as: torch.dtype) -> float:
    """The relative step of the format that rounded `values`, or 0 if they are exact."""
    if not stored_as.is_floating_point or len(values) == 1:
        return 0
    if stored_as == torch.float64 and values.equal(values.float().double()):
        stored_as = torch.float32
    step = torch.finfo(stored_as).eps
    if values.equal(values.round().clamp_(-2 / step, 2 / step)):
        return 0
    return max(step, FLOAT64_PRECISION)
