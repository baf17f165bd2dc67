"""DEX (Rothe, Timofte and Van Gool 2015): classify into bins, and predict the expectation."""

from torch import Tensor

from rnc.heads._binned import Block, SoftmaxHead, cross_entropy


class Dex(SoftmaxHead):
    def block_loss(self, block: Block) -> Tensor:
        return cross_entropy(block)


build = Dex
