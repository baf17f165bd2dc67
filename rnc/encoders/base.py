"""What all encoders share. A named module gives `MODALITY`, `DIM` and `build`; `timm/NAME` is timm's model.

`build` takes the number of channels, or for tables the store's info. Its network turns inputs
[batch, channels, ...] into feature maps [batch, DIM, ...] or features [batch, DIM]. A network that has
something to learn before it is trained has a method `prepare(train)`, and keeps that in its state_dict.
"""

import torch
from torch import Tensor, nn

from rnc.encoders.settings import TIMM, encoder_module
from rnc.errors import UserError
from rnc.store import StoreInfo
from rnc.subset import Subset

# Such inputs shrink to one pixel before the last stride, where oneDNN's bfloat16 convolution leaves part of
# the weights' gradient uninitialised.
_TINY_SIDE = 16


class Encoder(nn.Module):
    """A named network, followed by global average pooling. Its weights are random until `prepare`.

    `precision` is the autocast type in training mode; evaluation always runs in float32.
    Raises UserError if the name is unknown or the network is for another modality.
    """

    def __init__(self, name: str, info: StoreInfo) -> None:
        super().__init__()
        module = encoder_module(name)
        if info.modality != module.MODALITY:
            raise UserError(
                f"The encoder {name!r} takes {module.MODALITY}s, but {info.dataset} holds {info.modality}s. "
                f"Choose an encoder for {info.modality}s."
            )
        self.precision = torch.float32
        if name.startswith(TIMM):
            self.network = module.TimmNetwork(name.removeprefix(TIMM))
        else:
            channels = info.signal_shape[0] if info.signal_shape else 3
            self.network = module.build(info if module.MODALITY == "table" else channels)
        self.dim: int = getattr(self.network, "dim", None) or module.DIM
        self.network.to(memory_format=torch.channels_last)

    def prepare(self, train: Subset) -> None:
        """Let a new network fetch its pretrained weights, or learn its scaling from the training samples."""
        if hasattr(self.network, "prepare"):
            self.network.prepare(train)

    def forward(self, inputs: Tensor) -> Tensor:
        """float32 features [batch, dim] of inputs [batch, channels, ...] of any spatial size."""
        is_large = min(inputs.shape[2:], default=0) > _TINY_SIDE
        reduced = self.training and self.precision != torch.float32 and is_large
        with torch.autocast(inputs.device.type, self.precision if reduced else None, enabled=reduced):
            maps = self.network(inputs)
        if maps.ndim == 2:
            return maps.float()
        # Pooled in float32: the loss compares small distances between features.
        return maps.movedim(1, -1).flatten(1, -2).mean(1, dtype=torch.float32)
