"""A four-stage network for signals, sized to train on a CPU."""

from itertools import pairwise

from torch import nn

from rnc.encoders._signals import normalised_conv1d

MODALITY = "signal"
DIM = 128


def build(channels: int) -> nn.Module:
    layers: list[nn.Module] = []
    for (inputs, outputs), stride in zip(pairwise((channels, 32, 64, 64, DIM)), (2, 4, 2, 2), strict=True):
        layers += [normalised_conv1d(inputs, outputs, 7, stride), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
