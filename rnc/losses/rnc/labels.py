"""A batch's distinct labels, and how far rounding may have moved each: this decides what counts as a tie.

It is a few dozen steps on a short array, which NumPy on the host does fastest, whatever the device.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

# Distances are worked out in float64, so float64 labels need room for that arithmetic too.
FLOAT64_PRECISION = 16 * torch.finfo(torch.float64).eps


class DistinctLabels(NamedTuple):
    values: np.ndarray  # [m, k] in float64, ascending
    radii: np.ndarray  # [m]: the rounding error of each, summed over its columns
    ids: np.ndarray  # [batch]: the one that each sample has


def distinct_labels(labels: Tensor) -> DistinctLabels:
    """Reduce `labels` [batch, k], which are on the CPU, to its distinct rows.

    Raises ValueError if a label is not finite.
    """
    rows = labels.detach().double().numpy()
    if not (finite := np.isfinite(rows)).all():
        row = int(finite.all(1).argmin())
        raise ValueError(f"labels must be finite (no NaN or inf), but row {row} is {rows[row].tolist()}")
    columns = [_distinct_column(column, labels.dtype) for column in rows.T]
    if len(columns) == 1:
        return columns[0]
    ids = np.zeros_like(columns[0].ids)
    for column in columns:
        _, example, ids = np.unique(ids * len(column.values) + column.ids, True, True)
    values = np.hstack([column.values[column.ids[example]] for column in columns])
    radii = np.sum([column.radii[column.ids[example]] for column in columns], 0)
    return DistinctLabels(values, radii, ids)


def _distinct_column(column: np.ndarray, stored_as: torch.dtype) -> DistinctLabels:
    values = np.sort(column)
    values = values[_with_first(values[1:] != values[:-1])]
    precision = _precision(values, stored_as)
    if precision == 0:
        return DistinctLabels(values[:, None], np.zeros(len(values)), values.searchsorted(column))

    gaps = values[1:] - values[:-1]
    mean_gap = (values[-1] - values[0]) / len(gaps)
    around = np.concatenate([[mean_gap], np.minimum(gaps, mean_gap), [mean_gap]])
    error = np.abs(values) * (precision / 2)
    # Where labels take every step of their format, their radii must not chain them into one tie.
    radii = np.minimum(error, np.maximum(around[1:], around[:-1]) / 8)

    # Labels that differ only by rounding, like 0.3 and 0.1 + 0.2, become one.
    kept = _with_first(gaps > radii[:-1] + radii[1:])
    values, radii = values[kept], radii[kept]

    # A change of units (centring above all) leaves small labels with the error of typical ones.
    # Labels on a grid need this allowance. Continuous ones, whose smallest gap is tiny, get next to none.
    error.sort()
    radii += min(4 * error[(len(error) - 1) // 2], (values[1:] - values[:-1]).min() / 2048)
    return DistinctLabels(values[:, None], radii, values[1:].searchsorted(column, "right"))


def _with_first(later: np.ndarray) -> np.ndarray:
    return np.concatenate([[True], later])


def _precision(values: np.ndarray, stored_as: torch.dtype) -> float:
    """The relative step of the format that rounded the ascending `values`, or 0 if they are exact."""
    if not stored_as.is_floating_point or len(values) == 1:
        return 0
    largest = max(-values[0], values[-1])
    if stored_as == torch.float64 and largest < 3e38 and (values == values.astype(np.float32)).all():
        stored_as = torch.float32
    step = torch.finfo(stored_as).eps
    if largest <= 2 / step and (values == np.rint(values)).all():
        return 0
    return max(step, FLOAT64_PRECISION)
