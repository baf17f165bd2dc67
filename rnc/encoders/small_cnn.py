"""A four-stage network for small images, sized to train on a CPU."""

from itertools import pairwise

from torch import nn

MODALITY = "image"
DIM = 128


def build(channels: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise((channels, 32, 64, 128, DIM)):
        convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
