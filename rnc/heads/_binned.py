"""Heads that classify: each label dimension has its own block of outputs, and their losses are averaged."""

import math
from abc import abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from rnc.heads.base import Head, bin_position, nearest_bin
from rnc.heads.space import Axis, Bins, LabelSpace

# No bin starts out less likely than this, so one that the prior overlooks can still be learnt.
_LEAST_CHANCE = 1e-4


class Block(NamedTuple):
    """One label dimension of a batch."""

    logits: Tensor
    # The labels, counted in bins from the first centre. Float64, and not clipped to the bins.
    position: Tensor
    # 0, 1, 2, ... for each column of `logits`.
    steps: Tensor
    # A bin's width, in the unit that the method's constants count in.
    width: float


class BinnedHead(Head):
    steps: Tensor

    def __init__(self, dim: int, space: LabelSpace) -> None:
        bins = [self.choose_bins(axis, space.unit(axis)) for axis in space.axes]
        biases = [self.prior(_edge_logits(a, b)) for a, b in zip(space.axes, bins, strict=True)]
        super().__init__(dim, torch.cat(biases))
        self.bins = bins
        self._sizes = [len(bias) for bias in biases]
        self._widths = [b.width / space.unit(a) for a, b in zip(space.axes, bins, strict=True)]
        self.register_buffer("steps", torch.arange(float(max(self._sizes))), persistent=False)

    def choose_bins(self, axis: Axis, unit: float) -> Bins:
        return axis.bins

    @abstractmethod
    def prior(self, edge_logits: Tensor) -> Tensor:
        """One block's starting bias, from the log-odds that a label exceeds each inner edge."""

    @abstractmethod
    def block_loss(self, block: Block) -> Tensor:
        """[batch] losses."""

    @abstractmethod
    def locate(self, logits: Tensor) -> Tensor:
        """[batch] predictions of one block, counted in bins from the first centre."""

    def loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        losses = [
            self.block_loss(Block(logits, bin_position(y, bins), self.steps[: logits.shape[1]], width))
            for logits, y, bins, width in zip(
                self._split(outputs), labels.unbind(1), self.bins, self._widths, strict=True
            )
        ]
        return losses[0] if len(losses) == 1 else torch.stack(losses).mean(0)

    def predict(self, outputs: Tensor) -> Tensor:
        blocks = zip(self._split(outputs), self.bins, strict=True)
        return torch.stack([b.first + b.width * self.locate(logits).double() for logits, b in blocks], 1)

    def _split(self, outputs: Tensor) -> tuple[Tensor, ...]:
        # The gradient of a split is a copy, which scalar labels can do without.
        return (outputs,) if len(self._sizes) == 1 else outputs.split(self._sizes, 1)


class SoftmaxHead(BinnedHead):
    """One output per bin. It predicts the mean of the bin centres under their softmax."""

    def prior(self, edge_logits: Tensor) -> Tensor:
        above = F.pad(F.pad(edge_logits.sigmoid(), (1, 0), value=1.0), (0, 1))
        chances = -above.diff()
        logits = (chances / chances.max()).clamp(min=_LEAST_CHANCE).log()
        return logits - logits.mean()

    def locate(self, logits: Tensor) -> Tensor:
        return (logits.softmax(1) * self.steps[: logits.shape[1]]).sum(1)


def cross_entropy(block: Block) -> Tensor:
    """[batch] cross-entropies against each label's bin."""
    return F.cross_entropy(block.logits, nearest_bin(block.position, len(block.steps)), reduction="none")


def gaussian_log_chances(block: Block, sigma: float) -> Tensor:
    """[batch, bins] logs of a Gaussian of `sigma` bins around each label, normalised over the bins."""
    centre = block.position.clamp(0, len(block.steps) - 1).to(block.logits.dtype)
    # The floor keeps the far tail out of the denormal numbers, which are slow on CPUs.
    exponent = (block.steps - centre[:, None]).square_().mul_(-0.5 / sigma**2)
    return (exponent - exponent.amax(1, keepdim=True)).clamp_(min=-50).log_softmax(1)


def threshold_bias(chances: Tensor) -> Tensor:
    return chances.logit(_LEAST_CHANCE)


def _edge_logits(axis: Axis, bins: Bins) -> Tensor:
    """Under a logistic distribution with the labels' mean and SD."""
    edges = bins.first + bins.width * (torch.arange(bins.count - 1, dtype=torch.float64) + 0.5)
    return (axis.centre - edges) * (math.pi / math.sqrt(3) / axis.scale)
