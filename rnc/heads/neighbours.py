"""The weighted median of the labels of the nearest training samples, for any kind of features.

It extends the L1 head, whose slope may carry each neighbour's label over to the query. That matters where
neighbours are sparse, or lie all on one side. Until it remembers samples, it is that head.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnc.heads.l1 import L1
from rnc.heads.space import LabelSpace

# This bounds a model's size, and the time that each prediction takes.
MOST_REMEMBERED = 1 << 14
COUNTS = (4, 8, 16, 32, 64)
SLOPE_SHARES = (0.0, 0.5, 1.0)
_QUERIES_AT_ONCE = 256


class Neighbours(L1):
    features: Tensor
    targets: Tensor
    count: Tensor
    slope_share: Tensor

    def __init__(self, dim: int, space: LabelSpace) -> None:
        super().__init__(dim, space)
        self.register_buffer("features", torch.zeros(0, dim))
        self.register_buffer("targets", torch.zeros(0, len(space.axes), dtype=torch.float64))
        self.register_buffer("count", torch.tensor(0))
        self.register_buffer("slope_share", torch.tensor(0.0))
        self.register_load_state_dict_pre_hook(_make_room)

    @torch.no_grad()
    def remember(
        self, features: Tensor, labels: Tensor, val_features: Tensor, error: Callable[[np.ndarray], float]
    ) -> float:
        """Keep these samples, and use them in the way whose validation predictions have the least `error`."""
        self.features, self.targets = features, (labels - self.offset) / self.scale
        found, errors = self._nearest(val_features, max(COUNTS)), {}
        for count, share in product(COUNTS, SLOPE_SHARES):
            outputs = self._median(val_features, *(part[:, : count + 1] for part in found), share)
            errors[count, share] = error(self.predict(outputs).cpu().numpy())
        count, share = min(errors, key=errors.__getitem__)
        self.count.fill_(count)
        self.slope_share.fill_(share)
        return errors[count, share]

    def forward(self, features: Tensor) -> Tensor:
        if not len(self.features):
            return self.linear(features)
        return self._median(features, *self._nearest(features, int(self.count)), float(self.slope_share))

    def _nearest(self, queries: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The distances and indices of `count` neighbours and one more, nearest first."""
        # In float32, the distances of near neighbours would drown in rounding.
        known, count = self.features.double(), min(count + 1, len(self.features))
        lengths, distances, indices = known.square().sum(1), [], []
        for part in queries.split(_QUERIES_AT_ONCE):
            part = part.double()
            squares, nearest = torch.addmm(lengths, part, known.T, alpha=-2).topk(count, largest=False)
            distances.append((squares + part.square().sum(1, keepdim=True)).clamp_min(0).sqrt().float())
            indices.append(nearest.int())
        return torch.cat(distances), torch.cat(indices)

    def _median(self, queries: Tensor, distances: Tensor, indices: Tensor, slope_share: float) -> Tensor:
        slope = slope_share * self.linear.weight.double().T
        levels, medians = self.targets - self.features.double() @ slope, []
        for part, gaps, nearest in zip(
            *(x.split(_QUERIES_AT_ONCE) for x in (queries, distances, indices)), strict=True
        ):
            # The farthest has almost no weight, so it hardly matters which of several equally far it is.
            weights = 1 - (gaps / gaps[:, -1:]).nan_to_num(1).double() + 1e-6
            medians.append(weighted_median(levels[nearest], weights) + part.double() @ slope)
        return torch.cat(medians)


def weighted_median(values: Tensor, weights: Tensor) -> Tensor:
    """[batch, k] from values [batch, n, k] and positive weights [batch, n].

    It is the mean of the middle fifth of the weight, which unlike the middle value changes without jumps.
    """
    values, order = values.sort(1)
    shares = (weights / weights.sum(1, keepdim=True))[..., None].expand_as(order).gather(1, order)
    ends = shares.cumsum(1)
    inside = ends.clamp(0.4, 0.6) - (ends - shares).clamp(0.4, 0.6)
    return (inside * values).sum(1) / inside.sum(1)


def _make_room(head: Neighbours, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Before weights are loaded: only they tell how many samples are remembered."""
    samples = len(state.get(f"{prefix}targets", ()))
    head.features = head.features.new_zeros(samples, head.features.shape[1])
    head.targets = head.targets.new_zeros(samples, head.targets.shape[1])


build = Neighbours
