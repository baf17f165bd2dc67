"""Objectives that add a penalty on the features to a head's loss."""

from abc import ABC, abstractmethod
from typing import ClassVar

from torch import Tensor

from rnc.losses.rnc.label_distances import LABEL_DISTANCES, LabelDistance
from rnc.objectives.base import Objective


class Regularised(Objective, ABC):
    """Beside "loss" it gives its parts, "head" and the unweighted "regulariser"."""

    options = frozenset({"head", "weight"})
    needs_head = True
    weight: ClassVar[float]

    @abstractmethod
    def regulariser(self, features: Tensor, labels: Tensor, distance: LabelDistance) -> Tensor:
        """The penalty on `features` [n, dim] with `labels` [n, k], which are on the host."""

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        features = self.encode(inputs)
        head = self.head_losses(features, labels).mean()
        distance = LABEL_DISTANCES[self.model.spec.info.label_distance]
        targets = self.for_distance(labels).repeat_interleave(features.shape[1], 0)
        penalty = self.regulariser(features.flatten(0, 1), targets, distance)
        weight = self.weight if self.settings.weight is None else self.settings.weight
        return {"loss": head + weight * penalty, "head": head, "regulariser": penalty}
