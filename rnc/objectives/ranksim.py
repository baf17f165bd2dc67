"""A head's loss plus RankSim's regulariser."""

from torch import Tensor

from rnc.losses.ranksim import ranksim_loss
from rnc.losses.rnc.label_distances import LabelDistance
from rnc.objectives._regularised import Regularised


class RankSim(Regularised):
    weight = 100.0

    def regulariser(self, features: Tensor, labels: Tensor, distance: LabelDistance) -> Tensor:
        return ranksim_loss(features, labels, distance)


build = RankSim
