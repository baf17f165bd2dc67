"""Sums over pairs of points as matrix products. These cancel less when the points are centred."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.backends import mkldnn

from rnc.losses.rnc import tiling
from rnc.losses.rnc.similarity import Rows


def from_squared_distances(
    points: Tensor, anchors: Tensor, scale: float, dtype: torch.dtype, finish: Callable[[Tensor], Tensor]
) -> Tensor:
    """`finish(scale * squared distance)` for each of `anchors` and each of the float64 `points`."""
    squares = torch.linalg.vector_norm(points, dim=1).square_().mul_(scale)

    def part(rows: Rows, first_column: int) -> Tensor:
        result = torch.addmm(squares[first_column:], points[rows], points[first_column:].T, alpha=-2 * scale)
        return finish(result.add_(squares[rows, None]).to(dtype))

    pairs = points.new_empty(len(anchors), len(points), dtype=dtype)
    if len(anchors) < len(points):
        for strip in tiling.strips(pairs):
            pairs[strip] = part(anchors[strip], 0)
        return pairs
    # Working out each pair only once pays for float64.
    for strip in tiling.triangle_strips(pairs):
        upper = part(strip, strip.start)
        pairs[strip, strip.start :] = upper
        pairs[strip.stop :, strip] = upper[:, len(upper) :].T
    return pairs


def add_differences(out: Tensor, weights: Tensor, points: Tensor, rows: Rows, columns: Rows) -> Tensor:
    """Add to each row i of `out` the sum over columns k of weights[i, k] * (points[k] - points[i])."""
    weights = weights.to(out.dtype)
    if out.is_cpu and out.dtype == torch.float32 and mkldnn.is_available() and mkldnn.enabled:
        # torch's usual BLAS leaves half of an AMD processor's speed unused; oneDNN's product does not.
        out += torch.ops.mkldnn._linear_pointwise(weights, points[columns].T, None, "none", [], "")
    else:
        out.addmm_(weights, points[columns])
    return out.addcmul_(weights.sum(1, keepdim=True), points[rows], value=-1)
