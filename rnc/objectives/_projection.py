"""The projection head of contrastive methods."""

from torch import nn


def projection_head(dim: int, outputs: int) -> nn.Module:
    """Two layers, of which the first is as wide as the features."""
    return nn.Sequential(nn.Linear(dim, dim), nn.ReLU(), nn.Linear(dim, outputs))
