"""torchvision's ResNets as encoders."""

from itertools import chain, product

import torch
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck, ResNet

from rnc.encoders._norm import activated


class ResNetEncoder(nn.Module):
    """A ResNet up to its last feature maps. Its weights keep their names."""

    def __init__(self, resnet: ResNet) -> None:
        super().__init__()
        for block in resnet.layer4:
            for name, layer in block.named_children():
                if isinstance(layer, nn.Conv2d) and (layer.kernel_size, layer.stride) == ((3, 3), (1, 1)):
                    setattr(block, name, LastConvolution(layer))
        self.conv1, self.bn1 = resnet.conv1, resnet.bn1
        self.layer1, self.layer2 = resnet.layer1, resnet.layer2
        self.layer3, self.layer4 = resnet.layer3, resnet.layer4

    def forward(self, images: Tensor) -> Tensor:
        maps = activated(self.conv1(images), self.bn1, pooled=True)
        for block in chain(self.layer1, self.layer2, self.layer3, self.layer4):
            shortcut = block.downsample(maps) if block.downsample else maps
            maps = block.conv2(activated(block.conv1(maps), block.bn1))
            if isinstance(block, Bottleneck):
                maps = activated(block.conv3(activated(maps, block.bn2)), block.bn3, shortcut)
            else:
                maps = activated(maps, block.bn2, shortcut)
        return maps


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
