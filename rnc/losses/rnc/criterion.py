"""`RnCLoss`: its arguments, their checks, and its link to autograd."""

import math
from numbers import Integral, Real
from typing import Any

import torch
from torch import Tensor, nn

from rnc.losses.rnc import blocks, fused, tiling
from rnc.losses.rnc.cosine import Cosine
from rnc.losses.rnc.euclidean import Euclidean
from rnc.losses.rnc.label_distances import LABEL_DISTANCES, LabelDistance
from rnc.losses.rnc.manhattan import Manhattan
from rnc.losses.rnc.ranking import Ranking
from rnc.losses.rnc.similarity import ALL, Similarity

SIMILARITIES: dict[str, type[Similarity]] = {"l2": Euclidean, "l1": Manhattan, "cosine": Cosine}


class RnCLoss(nn.Module):
    """The Rank-N-Contrast loss (Zha et al., NeurIPS 2023).

    Args:
        temperature: divides the similarities; above 0.
        label_diff: "l1", "l2", "angular" (labels are pitch and yaw in radians), or a function that,
            like `torch.cdist`, takes float64 labels [a, k] and [b, k] to distances [a, b].
        feature_sim: "l2" or "l1" (minus that distance), or "cosine".
        positives: contrast each anchor with only this many embeddings, the nearest in label.

    Raises:
        ValueError, TypeError: naming the argument at fault, here and in every method.

    Example:
        >>> features = torch.randn(256, 2, 512, requires_grad=True)
        >>> RnCLoss()(features, torch.randint(100, (256,))).backward()
    """

    def __init__(
        self,
        temperature: float = 2.0,
        label_diff: str | LabelDistance = "l1",
        feature_sim: str = "l2",
        positives: int | None = None,
    ) -> None:
        super().__init__()
        _check_temperature(temperature)
        if not callable(label_diff) and label_diff not in list(LABEL_DISTANCES):
            raise ValueError(f"label_diff must be callable or in {list(LABEL_DISTANCES)}, got {label_diff!r}")
        if feature_sim not in list(SIMILARITIES):
            raise ValueError(f"feature_sim must be in {list(SIMILARITIES)}, got {feature_sim!r}")
        if positives is not None:
            _check_count("positives", positives)
        self.temperature = float(temperature)
        self.label_diff = label_diff
        self.feature_sim = feature_sim
        self.positives = positives

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        """The loss of `features` [batch, dim] or [batch, views, dim] with `labels` [batch] or [batch, k].

        The result is a float32 scalar, or float64 for float64 features; NaN if a feature is not finite.
        """
        return self._loss_and_values(features, labels, ALL, with_bounds=False)[0]

    def terms(self, features: Tensor, labels: Tensor, anchors: slice = ALL) -> tuple[Tensor, Tensor, Tensor]:
        """The loss, `lower_bound` and `collapsed_value`, for the cost of one.

        With `anchors`, it is what those samples add, each still contrasted with the whole batch. They are
        counted in the order of their labels. Over slices that cover the batch, values and gradients add up.
        """
        loss, values = self._loss_and_values(features, labels, anchors, with_bounds=True)
        return loss, values[1], values[2]

    def lower_bound(self, labels: Tensor, views: int = 2) -> Tensor:
        """L*, below which no features can take the loss of this batch."""
        return self._bounds(labels, views)[0]

    def collapsed_value(self, labels: Tensor, views: int = 2) -> Tensor:
        """The loss of this batch when all its features are equal."""
        return self._bounds(labels, views)[1]

    def extra_repr(self) -> str:
        names = ("temperature", "label_diff", "feature_sim", "positives")
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)

    def _loss_and_values(
        self, features: Tensor, labels: Tensor, anchors: slice, with_bounds: bool
    ) -> tuple[Tensor, Tensor]:
        _check_features(features)
        own = range(len(features))[anchors]
        if not own or own.step != 1:
            raise ValueError(f"anchors must be consecutive samples among {len(features)}, got {anchors}")
        labels = self._checked_labels(labels)
        if len(labels) != len(features):
            raise ValueError(f"labels has {len(labels)} rows but features has {len(features)}")
        if features.ndim == 2:
            features = features[:, None]
        with_gradient = features.requires_grad and torch.is_grad_enabled()
        # Autocast leaves this alone: it casts none of the operations used.
        with torch.no_grad():
            ranking = self._ranking(labels, features.shape[1], features.device)
            if self.feature_sim == "l2" and fused.applies(features):
                values, gradient = fused.loss_and_gradient(
                    features, ranking, own, self.temperature, with_gradient
                )
            else:
                kind = SIMILARITIES[self.feature_sim]
                values, gradient = blocks.loss_and_gradient(
                    features, ranking, own, kind, self.temperature, with_gradient, with_bounds
                )
        return values[0] if gradient is None else _KnownGradient.apply(features, values, gradient), values

    @torch.no_grad()
    def _bounds(self, labels: Tensor, views: int) -> Tensor:
        _check_count("views", views)
        ranking = self._ranking(self._checked_labels(labels), views, labels.device)
        steps = tiling.steps(ranking.samples, ranking.samples, labels)
        totals = torch.stack([ranking.tie_groups(anchors).bounds() for anchors in steps]).sum(0)
        return (totals / (ranking.samples * ranking.positives)).float()

    def _ranking(self, labels: Tensor, views: int, device: torch.device) -> Ranking:
        if len(labels) * views < 2:
            raise ValueError("features and labels must cover at least 2 embeddings (batch x views), got 1")
        distance = LABEL_DISTANCES[self.label_diff] if isinstance(self.label_diff, str) else self.label_diff
        return Ranking(labels, views, distance, self.positives, device)

    def _checked_labels(self, labels: Tensor) -> Tensor:
        if not isinstance(labels, Tensor) or labels.is_complex():
            raise TypeError(f"labels must be a tensor of real numbers, got {_describe(labels)}")
        if labels.ndim not in (1, 2) or labels.numel() == 0:
            raise ValueError(f"labels must be [batch] or [batch, k], and not empty, got {list(labels.shape)}")
        if self.label_diff == "angular" and labels.shape[1:] != (2,):
            raise ValueError(f"angular labels must be [batch, 2] (pitch, yaw), got {list(labels.shape)}")
        return labels.reshape(len(labels), -1)


class _KnownGradient(torch.autograd.Function):
    """Joins a loss to its features by a gradient already worked out, so autograd keeps nothing else."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, values: Tensor, gradient: Tensor) -> Tensor:
        ctx.save_for_backward(gradient)
        return values[0].clone()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        if torch.is_grad_enabled():
            raise RuntimeError("RnCLoss has no second derivative: call backward without create_graph=True")
        return ctx.saved_tensors[0] * upstream, None, None


def _check_features(features: Tensor) -> None:
    if not isinstance(features, Tensor) or not features.is_floating_point():
        raise TypeError(f"features must be a floating-point tensor, got {_describe(features)}")
    if features.ndim not in (2, 3) or features.numel() == 0:
        raise ValueError(
            f"features must be [batch, dim] or [batch, views, dim], and not empty, got {list(features.shape)}"
        )


def _check_temperature(temperature: object) -> None:
    if not isinstance(temperature, Real):
        raise TypeError(f"temperature must be a number, got {temperature!r}")
    if not 0 < float(temperature) < math.inf:
        raise ValueError(f"temperature must be finite and above 0, got {temperature}")


def _check_count(name: str, count: object) -> None:
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise TypeError(f"{name} must be an integer, got {count!r}")
    if int(count) < 1:
        raise ValueError(f"{name} must be at least 1, got {count}")


def _describe(value: object) -> str:
    return str(value.dtype) if isinstance(value, Tensor) else type(value).__name__
