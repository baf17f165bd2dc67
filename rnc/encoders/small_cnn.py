"""A four-stage network for small images, sized to train on a CPU."""

from torch import nn

from rnc.encoders._images import Float32BatchNorm, stage

MODALITY = "image"
DIM = 256


def build(channels: int) -> nn.Module:
    # On a CPU, large maps cost more in normalisation than in convolution, so the first stride is long.
    return nn.Sequential(
        stage(channels, 32, kernel=5, stride=4),
        stage(32, 64),
        stage(64, 128),
        stage(128, DIM, norm=Float32BatchNorm),
    )
