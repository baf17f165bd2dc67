"""Each anchor's ordering of the batch by label distance, as groups of ties."""

from typing import NamedTuple

import numpy as np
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

    def bounds(self) -> Tensor:
        """The summed loss when each positive is level with its own group only, and with the whole batch."""
        rivals = torch.stack([self.sizes, self.sizes.cumsum(1)])
        return rivals.clamp_(min=1).log_().mul_(self.positives).sum(2).sum(1, dtype=torch.float64)


class Ranking:
    """Ranks only the distinct labels: views and repeated labels share one ordering.

    Samples are numbered in the order of their labels; `order` gives their rows in the batch, and `ids`
    their distinct labels. Labels that are already on the host keep a GPU from being waited for.
    """

    def __init__(
        self, labels: Tensor, views: int, distance: LabelDistance, positives: int | None, device: torch.device
    ) -> None:
        self.samples, self.views = len(labels), views
        self.others = self.samples * views - 1
        self.positives = min(positives or self.others, self.others)
        self._distance = distance
        self.on_a_line = labels.shape[1] == 1 and distance in (l1, l2)
        labels = labels.cpu()
        if labels.dtype == torch.int64 and distance in (l1, l2):
            labels = labels - labels.amin(0)  # timestamps can have more digits than float64 holds
        values, radii, ids = distinct_labels(labels)
        order = ids.argsort(stable=True)
        self._host_ids = ids[order]
        parts = [order, self._host_ids, radii.view(np.int64), values.ravel().view(np.int64)]
        # As one array, because each copy to a GPU costs as much as a kernel.
        self.packed = torch.from_numpy(np.concatenate(parts)).to(device, non_blocking=True)
        self.distinct = len(radii)

    @property
    def order(self) -> Tensor:
        return self.packed[: self.samples]

    @property
    def ids(self) -> Tensor:
        return self.packed[self.samples : 2 * self.samples]

    def labels_of(self, anchors: slice) -> slice:
        """The distinct labels that the samples in `anchors` have."""
        return slice(int(self._host_ids[anchors.start]), int(self._host_ids[anchors.stop - 1]) + 1)

    def label_groups(self, labels: slice) -> Tensor:
        """[labels, distinct]: the group of each distinct label, as seen from each of `labels`."""
        reals = self.packed[2 * self.samples :].view(torch.float64)
        radii, values = reals[: self.distinct], reals[self.distinct :]
        if self.on_a_line:
            return groups_on_a_line(values, radii, labels)
        return groups_by_sorting(values.view(self.distinct, -1), radii, labels, self._distance)

    def tie_groups(self, anchors: slice) -> TieGroups:
        """Group the batch as seen from each of the samples in `anchors`."""
        labels = self.labels_of(anchors)
        index, first = self.label_groups(labels), labels.start
        own_group = index.diagonal(first)[:, None]
        sizes = torch.zeros_like(index, dtype=torch.float32).scatter_(1, own_group, -1)

        labels_repeat = index.shape[1] < self.samples
        if labels_repeat:
            index = index.gather(1, self.ids.expand(len(index), -1))
        sizes.scatter_add_(1, index, sizes.new_full((), self.views).expand_as(index))
        if labels_repeat:
            rows = self.ids[anchors] - first
            index, sizes = index.index_select(0, rows), sizes.index_select(0, rows)

        if self.positives == self.others:
            return TieGroups(index, sizes, sizes)
        # The group that holds the last place shares what is left evenly, so that row order cannot matter.
        places_left = sizes.cumsum(1).add_(self.positives - self.others).clamp_(min=0)
        return TieGroups(index, sizes, torch.minimum(places_left, sizes))
