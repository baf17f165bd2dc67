"""A four-stage network for small images, sized to train on a CPU."""

from torch import Tensor, nn

MODALITY = "image"
DIM = 256


class Float32BatchNorm(nn.BatchNorm2d):
    """Up to 32 px the last map is one pixel, so pooling alone would not keep features off bfloat16's grid."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps.float())


def build(channels: int) -> nn.Module:
    # On a CPU, large maps cost more in normalisation than in convolution, so the first stride is long.
    return nn.Sequential(
        _stage(channels, 32, kernel=5, stride=4),
        _stage(32, 64),
        _stage(64, 128),
        _stage(128, DIM, norm=Float32BatchNorm),
    )


def _stage(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 2, norm: type[nn.BatchNorm2d] = nn.BatchNorm2d
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs), nn.ReLU(inplace=True))
