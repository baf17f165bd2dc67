"""Heads whose outputs are the labels themselves."""

from abc import abstractmethod

import torch
from torch import Tensor

from rnc.heads.base import Head
from rnc.heads.space import LabelSpace


class RegressionHead(Head):
    offset: Tensor
    scale: Tensor

    def __init__(self, dim: int, space: LabelSpace) -> None:
        centre, scale = torch.tensor([(a.centre, a.scale) for a in space.axes], dtype=torch.float64).T
        offset = centre if space.standardise else torch.zeros_like(centre)
        super().__init__(dim, bias=centre - offset)
        self.register_buffer("offset", offset, persistent=False)
        self.register_buffer(
            "scale", scale if space.standardise else torch.ones_like(scale), persistent=False
        )

    @abstractmethod
    def penalty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The loss of each element."""

    def loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return self.penalty(outputs, ((labels - self.offset) / self.scale).to(outputs.dtype)).mean(1)

    def predict(self, outputs: Tensor) -> Tensor:
        return outputs * self.scale + self.offset
