"""What every head is: one linear layer, a loss and a way to read its outputs."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from rnc.heads.space import Bins, LabelSpace
from rnc.settings import named_module


class Head(nn.Module, ABC):
    """`loss` and `predict` use no parameters, so they also serve outputs that were computed elsewhere.

    The bias starts at the labels' distribution, so that no head spends a short run on finding their mean.
    """

    def __init__(self, dim: int, bias: Tensor) -> None:
        super().__init__()
        self.linear = nn.Linear(dim, len(bias))
        with torch.no_grad():
            self.linear.bias.copy_(bias)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    @abstractmethod
    def loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """[batch] losses of [batch, outputs] against float64 [batch, k]. Their mean is the method's loss."""

    @abstractmethod
    def predict(self, outputs: Tensor) -> Tensor:
        """Float64 [batch, k], in the labels' unit."""


def build_head(name: str, dim: int, space: LabelSpace) -> Head:
    """The head that the module rnc.heads.`name` offers as `build`, for features of `dim` dimensions."""
    return named_module("rnc.heads", name).build(dim, space)


def bin_position(labels: Tensor, bins: Bins) -> Tensor:
    """Labels counted in bins from the first centre."""
    return (labels - bins.first) / bins.width


def nearest_bin(position: Tensor, count: int) -> Tensor:
    """The index of the bin that holds each position. An edge belongs to the bin above it."""
    return (position + 0.5).clamp(0, count - 1).long()


def bin_indices(labels: Tensor, space: LabelSpace) -> Tensor:
    """The bin of each of [batch, k] labels, per dimension."""
    columns = zip(labels.unbind(1), space.axes, strict=True)
    return torch.stack([nearest_bin(bin_position(y, a.bins), a.bins.count) for y, a in columns], 1)
