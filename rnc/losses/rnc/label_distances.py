"""Distances between labels: float64 [a, k] and [b, k] to [a, b]."""

from collections.abc import Callable

import torch
from torch import Tensor

LabelDistance = Callable[[Tensor, Tensor], Tensor]


def l1(anchors: Tensor, others: Tensor) -> Tensor:
    return torch.cdist(anchors, others, p=1)


def l2(anchors: Tensor, others: Tensor) -> Tensor:
    return torch.cdist(anchors, others, compute_mode="donot_use_mm_for_euclid_dist")


def angular(anchors: Tensor, others: Tensor) -> Tensor:
    """The angle between directions given as (pitch, yaw) in radians."""
    anchors, others = _direction(anchors), _direction(others)
    # Unlike the arccosine of a dot product, this keeps its digits near 0 and near pi.
    return 2 * torch.atan2(l2(anchors, others), l2(anchors, -others))


def _direction(angles: Tensor) -> Tensor:
    pitch, yaw = angles.unbind(1)
    return torch.stack([pitch.cos() * yaw.sin(), pitch.sin(), pitch.cos() * yaw.cos()], dim=1)


LABEL_DISTANCES: dict[str, LabelDistance] = {"l1": l1, "l2": l2, "angular": angular}
