"""torchvision's ResNets as encoders."""

from collections import OrderedDict
from itertools import product

import torch
from torch import Tensor, nn


def as_encoder(resnet: nn.Module) -> nn.Module:
    """The ResNet up to its last feature maps. Its weights keep their names."""
    for block in resnet.get_submodule("layer4").children():
        for name, layer in block.named_children():
            if isinstance(layer, nn.Conv2d) and (layer.kernel_size, layer.stride) == ((3, 3), (1, 1)):
                setattr(block, name, LastConvolution(layer))
    return nn.Sequential(OrderedDict(list(resnet.named_children())[:-2]))


class LastConvolution(nn.Module):
    """A padded 3 x 3 convolution that runs as one matrix product on 2 x 2 maps on a CPU.

    Images of 33 to 64 px end in such maps, where five taps in nine meet only padding.
    """

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight = convolution.weight

    def forward(self, maps: Tensor) -> Tensor:
        if maps.shape[2:] != (2, 2) or not maps.is_cpu:
            return nn.functional.conv2d(maps, self.weight, padding=1)
        taps = self.weight.to(maps.dtype).movedim(1, -1)
        matrix = torch.cat([taps[:, y : y + 2, x : x + 2] for y, x in product((1, 0), repeat=2)])
        outputs = nn.functional.linear(maps.movedim(1, -1).flatten(1), matrix.flatten(1))
        return outputs.unflatten(1, (2, 2, -1)).movedim(-1, 1)
