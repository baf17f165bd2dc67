"""CORN (Shi, Cao and Raschka 2021): each edge's classifier is conditional on passing the edge before it."""

import math

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._binned import BinnedHead, Block, threshold_bias
from rnc.heads.base import nearest_bin


class Corn(BinnedHead):
    def prior(self, edge_logits: Tensor) -> Tensor:
        return threshold_bias(F.pad(F.logsigmoid(edge_logits), (1, 0)).diff().exp())

    def block_loss(self, block: Block) -> Tensor:
        rank = nearest_bin(block.position, len(block.steps) + 1)[:, None]
        passed = (block.steps < rank).to(block.logits.dtype)
        reached = (block.steps <= rank).to(block.logits.dtype)
        losses = F.binary_cross_entropy_with_logits(block.logits, passed, reached, reduction="none")
        # The mean over samples is then the mean over the pairs of a sample and an edge that it reached.
        return losses.sum(1) * (len(rank) / reached.sum())

    def locate(self, logits: Tensor) -> Tensor:
        return (F.logsigmoid(logits).cumsum(1) > math.log(0.5)).sum(1)


build = Corn
