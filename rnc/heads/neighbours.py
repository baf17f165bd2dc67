"""The weighted median of the labels of the nearest training samples, for any kind of features.

It extends the L1 head, whose slope may carry each neighbour's label over to the query. That matters where
neighbours are sparse, or lie all on one side. While it remembers no samples, it is that head.
It works in float64, where the distances of near neighbours do not drown in rounding.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from rnc.heads.l1 import L1
from rnc.heads.space import LabelSpace

# These two bound a model's size, and the time that each prediction takes.
MOST_REMEMBERED, _MOST_DIRECTIONS = 1 << 14, 128
COUNTS = (4, 8, 16, 32, 64, 128)
SLOPE_SHARES = (1.0, 0.5, 0.0)
# A share of the whole variance, added to each direction's so that whitening amplifies no rounding.
_VARIANCE_FLOOR = 1e-5
_QUERIES_AT_ONCE = 256


class Neighbours(L1):
    # Distances are measured between (features - centre) @ projection. `points` are those of the samples.
    centre: Tensor
    projection: Tensor
    points: Tensor
    # Their labels, as the linear layer's outputs are scaled, less `slope_share` of those outputs.
    levels: Tensor
    slope_share: Tensor
    count: Tensor

    def __init__(self, dim: int, space: LabelSpace) -> None:
        super().__init__(dim, space)
        directions = min(dim, _MOST_DIRECTIONS)
        self.register_buffer("centre", torch.zeros(dim, dtype=torch.float64))
        self.register_buffer("projection", torch.zeros(dim, directions, dtype=torch.float64))
        self.register_buffer("points", torch.zeros(0, directions))
        self.register_buffer("levels", torch.zeros(0, len(space.axes), dtype=torch.float64))
        self.register_buffer("slope_share", torch.tensor(1.0))
        self.register_buffer("count", torch.tensor(0))
        self.register_load_state_dict_pre_hook(_make_room)

    def forward(self, features: Tensor) -> Tensor:
        outputs = self._linear(features)
        if not len(self.points):
            return outputs
        medians = torch.empty_like(outputs)
        for part, out in zip(features.split(_QUERIES_AT_ONCE), medians.split(_QUERIES_AT_ONCE), strict=True):
            found = nearest((part - self.centre) @ self.projection, self.points, int(self.count) + 1)
            out.copy_(local_median(self.levels, *found))
        return self.slope_share * outputs + medians

    @torch.no_grad()
    def remember(
        self, features: Tensor, labels: Tensor, val_features: Tensor, error: Callable[[np.ndarray], float]
    ) -> None:
        """Use these samples, or none, in the way whose validation predictions have the least `error`."""
        targets = (labels - self.offset) / self.scale
        outputs, val_outputs = self._linear(features), self._linear(val_features)
        least = error(self.predict(val_outputs).cpu().numpy())
        self.centre = features.double().mean(0)
        centred = features - self.centre
        for projection in _projections(centred):
            points = (centred @ projection).float()
            distances, indices = nearest((val_features - self.centre) @ projection, points, max(COUNTS) + 1)
            for count, share in product(COUNTS, SLOPE_SHARES):
                levels = targets - share * outputs
                medians = local_median(levels, distances[:, : count + 1], indices[:, : count + 1])
                if (found := error(self.predict(share * val_outputs + medians).cpu().numpy())) < least:
                    least, self.projection, self.points, self.levels = found, projection, points, levels
                    self.count.fill_(count)
                    self.slope_share.fill_(share)

    def _linear(self, features: Tensor) -> Tensor:
        return F.linear(features.double(), self.linear.weight.double(), self.linear.bias.double())


def _projections(centred: Tensor) -> Iterator[Tensor]:
    """The main directions, as they are and whitened. Both give a total variance of about 1.

    Training stretches the features along the label, so that a sample's neighbours are merely those with
    its prediction. Whitening brings back what else they have in common.
    """
    variances, directions = torch.linalg.eigh(centred.T @ centred / len(centred))
    variances, directions = variances[-_MOST_DIRECTIONS:].clamp_min(0), directions[:, -_MOST_DIRECTIONS:]
    total = variances.sum().clamp_min(1e-30)
    yield directions / total.sqrt()
    yield directions / (len(variances) * (variances + _VARIANCE_FLOOR * total)).sqrt()


def nearest(queries: Tensor, points: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The distances and indices [queries, count] of the nearest `points`, nearest first."""
    points, found = points.double(), []
    lengths = torch.linalg.vector_norm(points, dim=1).square()
    for part in queries.split(_QUERIES_AT_ONCE):
        squares = torch.addmm(lengths, part, points.T, alpha=-2).add_(part.square().sum(1, keepdim=True))
        # Rounded, so that equal points are equally far, whichever queries are asked together.
        found.append(squares.float().clamp_min_(1e-10).topk(min(count, len(points)), largest=False))
    return torch.cat([f.values for f in found]).sqrt(), torch.cat([f.indices for f in found])


def local_median(values: Tensor, distances: Tensor, indices: Tensor) -> Tensor:
    """[queries, k] from `values` [points, k]. Weights fall linearly, to about 0 at the farthest neighbour.

    It is the mean of the middle fifth of the weight, which unlike the middle value changes without jumps.
    """
    weights = 1 - distances.double() / distances[:, -1:] + 1e-6
    shares, medians = weights / weights.sum(1, keepdim=True), []
    for column in values.T:
        ordered, order = column[indices].sort(1)
        ends = F.pad(shares.gather(1, order).cumsum(1), (1, 0))
        medians.append((ends.clamp(0.4, 0.6).diff() * ordered).sum(1) / 0.2)
    return torch.stack(medians, 1)


def _make_room(head: Neighbours, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Before weights are loaded: only they tell how many samples are remembered."""
    samples = len(state.get(f"{prefix}points", ()))
    head.points = head.points.new_zeros(samples, head.points.shape[1])
    head.levels = head.levels.new_zeros(samples, head.levels.shape[1])


build = Neighbours
