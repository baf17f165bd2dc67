"""torchvision's ResNets as encoders."""

from itertools import chain

from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck, ResNet

from rnc.encoders._layers import Convolution3x3, activated


class ResNetEncoder(nn.Module):
    """A ResNet up to its last feature maps. Its weights keep their names."""

    def __init__(self, resnet: ResNet) -> None:
        super().__init__()
        for block in chain(resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4):
            for name, layer in block.named_children():
                if isinstance(layer, nn.Conv2d) and (layer.kernel_size, layer.stride) == ((3, 3), (1, 1)):
                    setattr(block, name, Convolution3x3(layer))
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
