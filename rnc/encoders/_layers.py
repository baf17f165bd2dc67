"""Pieces that several networks use."""

from collections import OrderedDict

from torch import nn


def without_classifier(resnet: nn.Module) -> nn.Module:
    """A torchvision ResNet up to its last feature maps. Its weights keep their names."""
    return nn.Sequential(OrderedDict(list(resnet.named_children())[:-2]))


def normalised_conv1d(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs))
