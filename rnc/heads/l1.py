"""Regression by absolute error."""

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._regression import RegressionHead


class L1(RegressionHead):
    def penalty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.l1_loss(outputs, targets, reduction="none")


build = L1
