"""torchvision's ResNet-50, with random weights."""

from torch import nn
from torchvision.models import resnet50

from rnc.encoders._resnet import ResNetEncoder

MODALITY = "image"
DIM = 2048


def build(channels: int) -> nn.Module:
    return ResNetEncoder(resnet50())
