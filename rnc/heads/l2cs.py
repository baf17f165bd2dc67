"""L2CS-Net (Abdelrahman et al. 2022): per angle, classify into coarse bins and regress the expectation."""

from torch import Tensor

from rnc.heads._binned import Block, SoftmaxHead, cross_entropy
from rnc.heads.space import Axis, Bins

# In the labels' unit: degrees of gaze for its authors.
BIN_WIDTH = 3.0


class L2cs(SoftmaxHead):
    def choose_bins(self, axis: Axis, unit: float) -> Bins:
        return Bins.covering(axis.bins.first, axis.bins.last, BIN_WIDTH * unit, through=axis.bins.first)

    def block_loss(self, block: Block) -> Tensor:
        error = self.locate(block.logits) - block.position.to(block.logits.dtype)
        return cross_entropy(block) + (block.width * error).square()


build = L2cs
