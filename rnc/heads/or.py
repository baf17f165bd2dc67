"""Ordinal regression (Niu et al. 2016): one binary classifier for each edge between two bins."""

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._binned import BinnedHead, Block, threshold_bias
from rnc.heads.base import nearest_bin


class OrdinalRegression(BinnedHead):
    def prior(self, edge_logits: Tensor) -> Tensor:
        return threshold_bias(edge_logits.sigmoid())

    def block_loss(self, block: Block) -> Tensor:
        rank = nearest_bin(block.position, len(block.steps) + 1)[:, None]
        passed = (block.steps < rank).to(block.logits.dtype)
        return F.binary_cross_entropy_with_logits(block.logits, passed, reduction="none").sum(1)

    def locate(self, logits: Tensor) -> Tensor:
        return (logits > 0).sum(1)


build = OrdinalRegression
