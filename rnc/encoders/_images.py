"""The layers that the small networks for images are built from."""

from torch import Tensor, nn


class Float32BatchNorm(nn.BatchNorm2d):
    """Up to 32 px the last map is one pixel, so pooling alone would not keep features off bfloat16's grid."""

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps.float())


def stage(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 2, norm: type[nn.BatchNorm2d] = nn.BatchNorm2d
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs), nn.ReLU(inplace=True))
