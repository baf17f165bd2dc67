"""SupCon (Khosla et al. 2020), with the label bins as its classes."""

from torch import Tensor

from rnc.heads.base import bin_indices
from rnc.objectives._contrastive import Contrastive


class SupCon(Contrastive):
    tau = 0.1

    def classes(self, labels: Tensor) -> Tensor:
        return bin_indices(labels, self.model.spec.labels)


build = SupCon
