"""torchvision's ResNet-18, with random weights."""

from torch import nn
from torchvision.models import resnet18

from rnc.encoders._resnet import ResNetEncoder

MODALITY = "image"
DIM = 512


def build(channels: int) -> nn.Module:
    return ResNetEncoder(resnet18())
