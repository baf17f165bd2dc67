"""SimCLR (Chen et al. 2020): tell the views of a sample from all others, without labels."""

import torch
from torch import Tensor

from rnc.objectives._contrastive import Contrastive


class SimClr(Contrastive):
    tau = 0.5

    def classes(self, labels: Tensor) -> Tensor:
        return torch.arange(len(labels))[:, None]


build = SimClr
