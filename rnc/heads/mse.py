"""Regression by squared error."""

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._regression import RegressionHead


class Mse(RegressionHead):
    def penalty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.mse_loss(outputs, targets, reduction="none")


build = Mse
