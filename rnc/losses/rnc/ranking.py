"""Each anchor's ordering of the batch by label distance, as groups of ties."""

from typing import NamedTuple

import torch
from torch import Tensor

from rnc.losses.rnc.label_distances import LABEL_DISTANCES, LabelDistance, l1, l2
from rnc.losses.rnc.rounding import FLOAT64_PRECISION, rounding_radii


class TieGroups(NamedTuple):
    """For a run of anchor samples. Groups are numbered from the farthest label in, and may be empty."""

    index: Tensor  # [anchors, samples]: the group that each sample falls in
    sizes: Tensor  # [anchors, groups]: embeddings in the group, the anchor itself left out
    positives: Tensor  # [anchors, groups]: how many of those count as positives


class Ranking:
    """Ranks only the distinct labels: views and repeated labels share one ordering.

    Samples are numbered in the order of their labels; `order` gives their rows in the batch.
    """

    def __init__(self, labels: Tensor, views: int, distance: LabelDistance, positives: int | None) -> None:
        self.samples, self.views = len(labels), views
        self.others = self.samples * views - 1
        self.positives = min(positives or self.others, self.others)
        self._distance = distance
        if labels.dtype == torch.int64 and distance in (l1, l2):
            labels = labels - labels.amin(0)  # timestamps can have more digits than float64 holds
        self._labels, self._radii, label_ids = _distinct(labels)
        self._label_ids, self.order = label_ids.sort(stable=True)
        self._host_label_ids = self._label_ids.tolist()
        self._embeddings = label_ids.bincount().float() * views

    def tie_groups(self, anchors: slice) -> TieGroups:
        """Group the batch as seen from each of the samples in `anchors`."""
        ids = self._host_label_ids[anchors]
        first, stop = ids[0], ids[-1] + 1
        index = self._group_labels(slice(first, stop))
        sizes = self._embeddings.new_zeros(index.shape).scatter_add_(
            1, index, self._embeddings.expand_as(index)
        )
        own_group = index.diagonal(first)[:, None]
        sizes.scatter_(1, own_group, sizes.gather(1, own_group) - 1)
        if len(self._labels) < self.samples:
            rows = self._label_ids[anchors] - first
            index = index.gather(1, self._label_ids.expand(len(index), -1)).index_select(0, rows)
            sizes = sizes.index_select(0, rows)
        if self.positives == self.others:
            return TieGroups(index, sizes, sizes)
        places_left = self.positives - (self.others - sizes.cumsum(1))
        return TieGroups(index, sizes, torch.minimum(places_left.clamp_(min=0), sizes))

    def _group_labels(self, anchors: slice) -> Tensor:
        distances, slope = self._distances(self._labels[anchors])
        distances, order = distances.sort(descending=True)
        radii = self._radii.expand_as(order).gather(1, order).add_(self._radii[anchors, None]).mul_(slope)
        radii.add_(distances.abs(), alpha=FLOAT64_PRECISION / 4)
        starts_group = torch.zeros_like(order)
        starts_group[:, 1:] = (distances - radii)[:, :-1] > (distances + radii)[:, 1:]
        return torch.empty_like(order).scatter_(1, order, starts_group.cumsum_(1))

    def _distances(self, anchors: Tensor) -> tuple[Tensor, Tensor | float]:
        """The distances to every label, and how fast they change as a label moves."""
        distances = self._distance(anchors, self._labels)
        if self._distance in LABEL_DISTANCES.values():
            return distances, 1.0
        expected = (len(anchors), len(self._labels))
        if not isinstance(distances, Tensor) or distances.shape != expected:
            raise ValueError(
                "label_diff must map labels [a, k] and [b, k] to a tensor of distances [a, b]: "
                f"expected {expected}, got {getattr(distances, 'shape', type(distances))}"
            )
        if not distances.isfinite().all():
            raise ValueError("label_diff returned a NaN or infinite distance")
        distances = distances.detach().double()
        extent = l1(anchors, self._labels).amax(1, keepdim=True).clamp_(min=torch.finfo(torch.float64).tiny)
        return distances, 2 * distances.abs().amax(1, keepdim=True) / extent


def _distinct(labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct rows of `labels` in float64, their rounding radii, and which one each sample has."""
    exact = labels.detach().double()
    radii, ids = torch.zeros_like(exact[:, 0]), None
    for column in exact.unbind(1):
        values, codes = column.unique(return_inverse=True)
        radii += rounding_radii(values, labels.dtype)[codes]
        if ids is not None:
            values, codes = (ids * len(values) + codes).unique(return_inverse=True)
        ids = codes
    assert ids is not None
    example = ids.new_empty(len(values)).scatter_(0, ids, torch.arange(len(ids), device=ids.device))
    return exact[example], radii[example], ids
