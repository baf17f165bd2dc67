"""What all encoders share. A named module gives `MODALITY`, `DIM` and `build(channels)`.

`build` returns a network from inputs [batch, channels, ...] to feature maps [batch, DIM, ...].
"""

import torch
from torch import Tensor, nn

from rnc.errors import UserError
from rnc.settings import named_module
from rnc.store import StoreInfo

# Such inputs shrink to one pixel before the last stride, where oneDNN's bfloat16 convolution leaves part of
# the weights' gradient uninitialised.
_TINY_SIDE = 16


class Encoder(nn.Module):
    """A named network with random weights, followed by global average pooling.

    `precision` is the autocast type in training mode; evaluation always runs in float32.
    Raises UserError if the name is unknown or the network is for another modality.
    """

    def __init__(self, name: str, info: StoreInfo) -> None:
        super().__init__()
        module = named_module("rnc.encoders", name)
        if info.modality != module.MODALITY:
            raise UserError(
                f"The encoder {name!r} takes {module.MODALITY}s, but {info.dataset} holds {info.modality}s. "
                f"Choose an encoder for {info.modality}s."
            )
        self.dim: int = module.DIM
        self.precision = torch.float32
        self.network = module.build(info.signal_shape[0] if info.signal_shape else 3)
        self.network.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensor) -> Tensor:
        """float32 features [batch, dim] of inputs [batch, channels, ...] of any spatial size."""
        reduced = self.training and self.precision != torch.float32 and min(inputs.shape[2:]) > _TINY_SIDE
        with torch.autocast(inputs.device.type, self.precision if reduced else None, enabled=reduced):
            maps = self.network(inputs)
        # Pooled in float32: the loss compares small distances between features.
        return maps.movedim(1, -1).flatten(1, -2).mean(1, dtype=torch.float32)
