"""A ResNet's layers, each by the fastest means for the device and the maps at hand.

The compiled ones are imported late, so that predicting, and training on a GPU, are spared Numba's start-up.
"""

from itertools import product

import torch
from torch import Tensor, nn


def activated(
    maps: Tensor, norm: nn.BatchNorm2d, shortcut: Tensor | None = None, *, pooled: bool = False
) -> Tensor:
    """relu(norm(maps) + shortcut), or with `pooled` the 3 x 3 max pooling of relu(norm(maps)) at stride 2."""
    is_plain = type(norm) is nn.BatchNorm2d and norm.training and len(maps) > 1
    if is_plain and maps.is_cpu and maps.dtype in (torch.float32, torch.bfloat16):
        from rnc.encoders._norm import FusedNorm

        return FusedNorm.apply(maps, norm.weight, norm.bias, shortcut, norm, pooled)
    maps = norm(maps)
    if pooled:
        maps = nn.functional.max_pool2d(maps, 3, stride=2, padding=1)
    return (maps if shortcut is None else maps.add_(shortcut)).relu_()


class Convolution3x3(nn.Module):
    """Padded, at stride 1 and without a bias."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight = convolution.weight

    def forward(self, maps: Tensor) -> Tensor:
        samples, _, height, width = maps.shape
        if maps.is_cpu and height == width == 2:
            return self._as_one_product(maps)
        # Smaller maps or batches do not repay transforming the weights.
        is_large = min(height, width) >= 4 and samples * height * width >= 2048
        if self.training and maps.is_cpu and maps.dtype == torch.float32 and is_large:
            from rnc.encoders._winograd import Winograd

            return Winograd.apply(maps, self.weight)
        return nn.functional.conv2d(maps, self.weight, padding=1)

    def _as_one_product(self, maps: Tensor) -> Tensor:
        """Images of 33 to 64 px end in 2 x 2 maps, where five taps in nine meet only padding."""
        taps = self.weight.to(maps.dtype).movedim(1, -1)
        matrix = torch.cat([taps[:, y : y + 2, x : x + 2] for y, x in product((1, 0), repeat=2)])
        outputs = nn.functional.linear(maps.movedim(1, -1).flatten(1), matrix.flatten(1))
        return outputs.unflatten(1, (2, 2, -1)).movedim(-1, 1)
