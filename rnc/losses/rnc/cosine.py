"""The cosine as the similarity."""

import torch
from torch import Tensor

from rnc.losses.rnc.products import add_differences, from_squared_distances
from rnc.losses.rnc.similarity import Rows, Similarity


class Cosine(Similarity):
    """1 - cosine is half the squared distance between unit vectors, a form that centring makes accurate."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        points = features.to(torch.float64, copy=True)
        lengths = torch.linalg.vector_norm(points, dim=1)
        inverse_lengths = lengths.reciprocal().nan_to_num_(posinf=0)[:, None]
        self._directions = points.mul_(inverse_lengths).to(features.dtype, copy=True)
        self._inverse_lengths = inverse_lengths.to(features.dtype)
        self._centred_in_float64 = points.sub_(self._directions.mean(0).double())
        self._centred = points.to(features.dtype)
        self._is_zero = lengths == 0
        self.gradient_scale = 1 / temperature
        self.reach = 2 / temperature

    def distances(self, anchors: Tensor, dtype: torch.dtype) -> Tensor:
        scale = self.gradient_scale / 2
        pairs = from_squared_distances(self._centred_in_float64, anchors, scale, dtype, lambda part: part)
        # A zero vector has cosine 0 with everything, as if it had unit length along an axis of its own.
        missing_length = self._is_zero.to(dtype) * scale
        return pairs.add_(missing_length).add_(missing_length[anchors, None])

    def pull(self, weights: Tensor, rows: Rows, columns: Rows, out: Tensor) -> None:
        gradient = add_differences(torch.zeros_like(out), weights, self._centred, rows, columns)
        directions = self._directions[rows]
        radial = (gradient * directions).sum(1, keepdim=True)
        out.addcmul_(gradient.addcmul_(radial, directions, value=-1), self._inverse_lengths[rows])
