"""torchvision's ResNet-50, with random weights."""

from torch import nn
from torchvision.models import resnet50

from rnc.encoders._layers import without_classifier

MODALITY = "image"
DIM = 2048


def build(channels: int) -> nn.Module:
    return without_classifier(resnet50())
