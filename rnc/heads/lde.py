"""Label distribution encoding (Chu, Ho and Borji 2018): cross-entropy against a Gaussian soft label."""

from torch import Tensor
from torch.nn import functional as F

from rnc.heads._binned import Block, SoftmaxHead, gaussian_log_chances

# In the labels' unit: degrees Celsius for its authors.
SIGMA = 3.5


class Lde(SoftmaxHead):
    def block_loss(self, block: Block) -> Tensor:
        target = gaussian_log_chances(block, SIGMA / block.width).exp()
        return F.cross_entropy(block.logits, target, reduction="none")


build = Lde
