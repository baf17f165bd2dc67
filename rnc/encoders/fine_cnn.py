"""small_cnn with two stages in place of its first long stride. It sees finer detail."""

from torch import nn

from rnc.encoders._images import Float32BatchNorm, stage

MODALITY = "image"
DIM = 256


def build(channels: int) -> nn.Module:
    return nn.Sequential(
        stage(channels, 16),
        stage(16, 32),
        stage(32, 64),
        stage(64, 128),
        stage(128, DIM, norm=Float32BatchNorm),
    )
