"""Train the encoder and a head end to end, on the head's own loss."""

from torch import Tensor

from rnc.objectives.base import Objective


class Supervised(Objective):
    options = frozenset({"head"})
    needs_head = True

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        return {"loss": self.head_losses(self.encode(inputs), labels).mean()}


build = Supervised
