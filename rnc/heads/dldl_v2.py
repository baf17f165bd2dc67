"""DLDL-v2 (Gao, Zhou, Wu and Geng 2018): match a Gaussian over the bins, and regress its expectation."""

from torch import Tensor

from rnc.heads._binned import Block, SoftmaxHead, gaussian_log_chances

SIGMA_IN_BINS = 2.0


class DldlV2(SoftmaxHead):
    def block_loss(self, block: Block) -> Tensor:
        target = gaussian_log_chances(block, SIGMA_IN_BINS)
        divergence = (target.exp() * (target - block.logits.log_softmax(1))).sum(1)
        error = self.locate(block.logits) - block.position.to(block.logits.dtype)
        return divergence + block.width * error.abs()


build = DldlV2
