"""Regression by Huber's loss: quadratic up to an error of 1, then linear."""

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._regression import RegressionHead


class Huber(RegressionHead):
    def penalty(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.huber_loss(outputs, targets, reduction="none")


build = Huber
