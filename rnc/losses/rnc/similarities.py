"""Feature similarities, as distances (minus the similarity), with the chain rule back to the features."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor


class Similarity(ABC):
    """Holds a batch's `points` [n, dim] in float64, centred, and scaled so that the temperature is 1."""

    points: Tensor
    reach: float  # no distance is larger

    @abstractmethod
    def __init__(self, features: Tensor, temperature: float) -> None: ...

    @abstractmethod
    def distances(self, rows: slice | Tensor, columns: slice, dtype: torch.dtype) -> Tensor:
        """Distances [rows, columns]."""

    def pair_weights(self, derivative: Tensor, distances: Tensor) -> None:
        """Overwrite `distances` with what `pull` needs of the loss's `derivative` by the similarities."""
        distances.copy_(derivative)

    @abstractmethod
    def pull(self, weights: Tensor, rows: slice | Tensor, columns: slice | Tensor) -> Tensor:
        """The gradient [rows, dim] that pairs with these `weights` [rows, columns] give their rows' points."""

    @abstractmethod
    def feature_gradient(self, gradient: Tensor) -> Tensor:
        """Take the gradient by the points to one by the features."""


class Euclidean(Similarity):
    """Minus the L2 distance, by matrix products, in float64 wherever those cancel."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        self._scale = 1 / temperature
        points = features.to(torch.float64, copy=True)
        self.points = points.sub_(points.mean(0)).mul_(self._scale)
        self._rounded = self.points.to(torch.promote_types(features.dtype, torch.float32))
        self._squares = torch.linalg.vector_norm(self.points, dim=1).square_()
        self._radius = self._squares.max().sqrt().item()
        self.reach = 2 * self._radius

    def _squared_distances(self, rows: slice | Tensor, columns: slice) -> Tensor:
        squares = torch.addmm(self._squares[columns], self.points[rows], self.points[columns].T, alpha=-2)
        return squares.add_(self._squares[rows, None])

    def distances(self, rows: slice | Tensor, columns: slice, dtype: torch.dtype) -> Tensor:
        squares = self._squared_distances(rows, columns).to(dtype)
        # What is left of a zero distance is the product's rounding error.
        return torch.threshold_(squares, (1e-7 * self._radius) ** 2, 0).sqrt_()

    def pair_weights(self, derivative: Tensor, distances: Tensor) -> None:
        # Equal points get the zero subgradient.
        torch.div(derivative, distances, out=distances).nan_to_num_(0, 0, 0)

    def pull(self, weights: Tensor, rows: slice | Tensor, columns: slice | Tensor) -> Tensor:
        # Close pairs have huge weights, whose terms cancel: their columns are summed in float64.
        close = (weights.abs().amax(0) * self._radius > 500).nonzero()[:, 0]
        light = weights.to(self._rounded.dtype)
        if len(close) == 0:
            return _weighted_differences(light, self._rounded[rows], self._rounded[columns])
        heavy = weights.index_select(1, close).double()
        gradient = _weighted_differences(
            light.index_fill(1, close, 0), self._rounded[rows], self._rounded[columns]
        )
        return gradient.add_(
            _weighted_differences(heavy, self.points[rows], self.points[columns][close]).to(gradient.dtype)
        )

    def feature_gradient(self, gradient: Tensor) -> Tensor:
        return gradient.mul_(self._scale)


class Cosine(Euclidean):
    """1 - cosine is half the squared distance between unit vectors, where centring keeps the digits."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        lengths = torch.linalg.vector_norm(features.double(), dim=1, keepdim=True)
        self._inverse_lengths = lengths.reciprocal().nan_to_num_(posinf=0)
        self._directions = features * self._inverse_lengths
        super().__init__(self._directions, temperature**0.5)
        self._rounded = self.points.to(torch.promote_types(features.dtype, torch.float32))
        self._squares += (lengths[:, 0] == 0) / temperature  # a zero vector has cosine 0 with everything
        self.reach = 2 / temperature

    def distances(self, rows: slice | Tensor, columns: slice, dtype: torch.dtype) -> Tensor:
        return self._squared_distances(rows, columns).to(dtype).mul_(0.5)

    pair_weights = Similarity.pair_weights

    def feature_gradient(self, gradient: Tensor) -> Tensor:
        radial = (gradient * self._directions).sum(1, keepdim=True)
        return ((gradient - radial * self._directions) * (self._inverse_lengths * self._scale)).to(
            gradient.dtype
        )


class Manhattan(Similarity):
    """Minus the L1 distance."""

    def __init__(self, features: Tensor, temperature: float) -> None:
        self._scale = 1 / temperature
        self.points = features.double()
        self.reach = 2 * self._scale * (self.points - self.points.mean(0)).abs_().sum(1).max().item()

    def distances(self, rows: slice | Tensor, columns: slice, dtype: torch.dtype) -> Tensor:
        return torch.cdist(self.points[rows], self.points[columns], p=1).mul_(self._scale).to(dtype)

    def pull(self, weights: Tensor, rows: slice | Tensor, columns: slice | Tensor) -> Tensor:
        others = self.points[columns]
        return torch.stack(
            [w.double() @ (others - p).sign_() for w, p in zip(weights, self.points[rows], strict=True)]
        )

    def feature_gradient(self, gradient: Tensor) -> Tensor:
        return gradient.mul_(self._scale)


def _weighted_differences(weights: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """sum_k weights[i, k] * (columns[k] - rows[i])"""
    return (weights @ columns).addcmul_(weights.sum(1, keepdim=True), rows, value=-1)


SIMILARITIES: dict[str, type[Similarity]] = {"l2": Euclidean, "l1": Manhattan, "cosine": Cosine}
