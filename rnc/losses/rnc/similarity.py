"""What the loss needs of a feature similarity."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

Rows = slice | Tensor
ALL = slice(None)


class Similarity(ABC):
    """One batch's distances (minus the similarities over the temperature), and their chain rule.

    It is built from features [n, dim] in float32 or float64.
    """

    reach: float  # no distance is larger
    gradient_scale: float

    @abstractmethod
    def __init__(self, features: Tensor, temperature: float) -> None: ...

    @abstractmethod
    def distances(self, anchors: Tensor, dtype: torch.dtype) -> Tensor:
        """The distances [anchors, n] from the embeddings numbered `anchors` (ascending)."""

    def store_weights(self, derivative: Tensor, distances: Tensor) -> None:
        """Overwrite `distances` with what `pull` needs of the loss's `derivative` by the similarities."""
        distances.copy_(derivative)

    @abstractmethod
    def pull(self, weights: Tensor, rows: Rows, columns: Rows, out: Tensor) -> None:
        """Add to `out` the gradient of `rows`, before `gradient_scale`, from their pairs with `columns`.

        `weights` is [rows, columns], and may be changed.
        """
