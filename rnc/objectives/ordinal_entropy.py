"""A head's loss plus the ordinal entropy regulariser."""

from torch import Tensor

from rnc.losses.ordinal_entropy import ordinal_entropy_loss
from rnc.losses.rnc.label_distances import LabelDistance
from rnc.objectives._regularised import Regularised


class OrdinalEntropy(Regularised):
    weight = 1.0

    def regulariser(self, features: Tensor, labels: Tensor, distance: LabelDistance) -> Tensor:
        return ordinal_entropy_loss(features, labels, distance)


build = OrdinalEntropy
