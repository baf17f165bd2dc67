"""Minus the L2 distance as the similarity."""

import torch
from torch import Tensor

from rnc.losses.rnc.products import add_differences, from_squared_distances
from rnc.losses.rnc.similarity import Rows, Similarity


class Euclidean(Similarity):
    """Matrix products do the work. They cancel for close pairs, so those get more care."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        self._features, self._centre = features, features.mean(0)
        self._centred = features - self._centre
        self.gradient_scale = temperature**-2
        self.reach = 2 * torch.linalg.vector_norm(self._centred, dim=1).max().item() / temperature

    def distances(self, anchors: Tensor, dtype: torch.dtype) -> Tensor:
        def root(squares: Tensor) -> Tensor:
            # Below this floor there is only the product's rounding error, so the points count as equal.
            return torch.threshold_(squares, (5e-8 * self.reach) ** 2, 0).sqrt_()

        return from_squared_distances(self._centred_in_float64(), anchors, self.gradient_scale, dtype, root)

    def store_weights(self, derivative: Tensor, distances: Tensor) -> None:
        # Equal points get the zero subgradient.
        torch.div(derivative, distances, out=distances).nan_to_num_(0, 0, 0)

    def pull(self, weights: Tensor, rows: Rows, columns: Rows, out: Tensor) -> None:
        # In the product, a heavy pair would add two terms of over 500 times their difference.
        # A few such pairs (close views) are subtracted directly; many (tight clusters) call for float64.
        heavy = 1000 / self.reach if self.reach > 0 else 0
        row, column = weights.hardshrink(heavy).nonzero().unbind(1)
        if len(row) > 16 * len(weights):
            out.copy_(add_differences(out.double(), weights, self._centred_in_float64(), rows, columns))
            return
        if len(row) > 0:
            differences = self._features[columns].index_select(0, column)
            differences.sub_(self._features[rows].index_select(0, row))
            out.index_add_(0, row, differences.mul_(weights[row, column, None].to(out.dtype)))
            weights[row, column] = 0
        add_differences(out, weights, self._centred, rows, columns)

    def _centred_in_float64(self) -> Tensor:
        return self._features.to(torch.float64, copy=True).sub_(self._centre.double())
