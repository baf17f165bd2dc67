"""The default loss on a GPU, where launches cost more than arithmetic: two products around one kernel.

All of it is in float64, which needs none of the general path's care, and so never waits for the device.
"""

import torch
from torch import Tensor

from rnc.losses.rnc import tiling
from rnc.losses.rnc.ranking import Ranking
from rnc.triton_support import runs_triton

# The kernel keeps one value of each sample in registers.
_MOST_SAMPLES = 4096


def applies(features: Tensor) -> bool:
    samples, views, _ = features.shape
    fits = samples <= _MOST_SAMPLES and (samples * views) ** 2 <= tiling.BLOCK_PAIRS
    return fits and runs_triton(features.device)


def loss_and_gradient(
    features: Tensor, ranking: Ranking, own: range, temperature: float, with_gradient: bool
) -> tuple[Tensor, Tensor | None]:
    """As `blocks.loss_and_gradient`, for the L2 similarity, and always with the bounds."""
    from rnc.losses.rnc.kernels import scan_pairs

    points = features.flatten(0, 1)
    # Any point will do as the centre, and the first needs no sum.
    points = points - points[0].double()
    if len(own) == ranking.samples:
        rows, anchors = None, points
    else:
        rows = ranking.order[own.start : own.stop]
        anchors = points.view(features.shape)[rows].flatten(0, 1)
    weights = anchors @ points.T
    parts = scan_pairs(weights, torch.linalg.vector_norm(points, dim=1), ranking, own, temperature)
    dtype = torch.promote_types(features.dtype, torch.float32)
    values = parts.sum(1).to(dtype)
    if not with_gradient:
        return values, None

    # A pair moves both of its ends.
    if rows is None:
        gradient = _pull(weights + weights.T, points, points).view(features.shape)
    else:
        gradient = _pull(weights.T, points, anchors).view(features.shape)
        gradient.index_add_(0, rows, _pull(weights, anchors, points).unflatten(0, (len(own), -1)))
    return values, gradient.to(dtype)


def _pull(weights: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """For each i, the sum over k of weights[i, k] * (columns[k] - rows[i])."""
    return (rows * weights.sum(1, keepdim=True)).addmm_(weights, columns, beta=-1)
