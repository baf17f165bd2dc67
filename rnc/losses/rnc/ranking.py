"""Each anchor's ordering of the batch by label distance, as groups of ties."""

from typing import NamedTuple

import torch
from torch import Tensor

from rnc.losses.rnc.label_distances import LabelDistance, l1, l2
from rnc.losses.rnc.labels import distinct_labels
from rnc.losses.rnc.ties import groups_by_sorting, groups_on_a_line


class TieGroups(NamedTuple):
    """For a run of anchor samples. Groups are numbered from the farthest label in, and may be empty."""

    of_sample: Tensor  # [anchors, samples]: the group that each sample falls in
    sizes: Tensor  # [anchors, groups]: embeddings in the group, the anchor itself left out
    positives: Tensor  # [anchors, groups]: how many of those count as positives; `sizes` itself if all do


class Ranking:
    """Ranks only the distinct labels: views and repeated labels share one ordering.

    Samples are numbered in the order of their labels; `order` gives their rows in the batch.
    """

    def __init__(self, labels: Tensor, views: int, distance: LabelDistance, positives: int | None) -> None:
        self.samples, self.views = len(labels), views
        self._others = self.samples * views - 1
        self.positives = min(positives or self._others, self._others)
        self._distance = distance
        self._on_a_line = labels.shape[1] == 1 and distance in (l1, l2)
        if labels.dtype == torch.int64 and distance in (l1, l2):
            labels = labels - labels.amin(0)  # timestamps can have more digits than float64 holds
        self._labels = distinct_labels(labels)
        self._ids, self.order = self._labels.ids.sort(stable=True)
        self._host_ids = self._ids.tolist()

    def tie_groups(self, anchors: slice) -> TieGroups:
        """Group the batch as seen from each of the samples in `anchors`."""
        first, last = self._host_ids[anchors.start], self._host_ids[anchors.stop - 1]
        if self._on_a_line:
            index = groups_on_a_line(self._labels, slice(first, last + 1))
        else:
            index = groups_by_sorting(self._labels, slice(first, last + 1), self._distance)
        own_group = index.diagonal(first)[:, None]
        sizes = torch.zeros_like(index, dtype=torch.float32).scatter_(1, own_group, -1)

        labels_repeat = index.shape[1] < self.samples
        if labels_repeat:
            index = index.gather(1, self._ids.expand(len(index), -1))
        sizes.scatter_add_(1, index, sizes.new_full((), self.views).expand_as(index))
        if labels_repeat:
            rows = self._ids[anchors] - first
            index, sizes = index.index_select(0, rows), sizes.index_select(0, rows)

        if self.positives == self._others:
            return TieGroups(index, sizes, sizes)
        # The group that holds the last place shares what is left evenly, so that row order cannot matter.
        places_left = sizes.cumsum(1).add_(self.positives - self._others).clamp_(min=0)
        return TieGroups(index, sizes, torch.minimum(places_left, sizes))
