"""A 24-layer 1-D ResNet for EEG windows: a stem, eleven two-layer blocks, and the head as the last layer.

The paper gives only the depth. The widths and the stem are ResNet-18's.
"""

from torch import Tensor, nn

from rnc.encoders._signals import normalised_conv1d

MODALITY = "signal"
DIM = 512
_BLOCKS_AT_WIDTH = {64: 2, 128: 3, 256: 4, DIM: 2}
_KERNEL = 5


class Block(nn.Module):
    """A residual block. One that widens the signal also halves its length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.residual = nn.Sequential(
            normalised_conv1d(inputs, outputs, _KERNEL, stride),
            nn.ReLU(inplace=True),
            normalised_conv1d(outputs, outputs, _KERNEL),
        )
        self.shortcut = nn.Identity() if stride == 1 else normalised_conv1d(inputs, outputs, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return (self.residual(maps) + self.shortcut(maps)).relu_()


def build(channels: int) -> nn.Module:
    widths = [width for width, blocks in _BLOCKS_AT_WIDTH.items() for _ in range(blocks)]
    return nn.Sequential(
        normalised_conv1d(channels, widths[0], 7, stride=2),
        nn.ReLU(inplace=True),
        nn.MaxPool1d(3, stride=2, padding=1),
        *map(Block, [widths[0], *widths], widths),
    )
