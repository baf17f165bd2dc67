"""Ending a run on the mean of its last weights."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from rnc.training.optimisers import remembered


class WeightAverage:
    """The mean of the trained weights and the batch norm statistics over the last `share` of `steps`."""

    def __init__(
        self,
        layers: Iterable[nn.Module],
        weights: list[Tensor],
        share: float,
        steps: int,
        memory: dict[str, Tensor],
    ) -> None:
        norms = [layer for layer in layers if isinstance(layer, _BatchNorm)]
        statistics = [s for norm in norms for s in (norm.running_mean, norm.running_var) if s is not None]
        self.steps, self.skipped = steps, steps - round(share * steps)
        self.values = [*weights, *statistics] if share else []
        self.means = remembered(memory, "average", self.values)

    @torch.no_grad()
    def after_step(self, step: int) -> None:
        """After the last step, the network holds the mean."""
        if step > self.skipped:
            torch._foreach_lerp_(self.means, self.values, 1 / (step - self.skipped))
            if step == self.steps:
                torch._foreach_copy_(self.values, self.means)
