"""small_cnn1d with each step's place in the window as one more channel, which pooling would hide."""

import torch
from torch import Tensor, nn

from rnc.encoders import small_cnn1d

MODALITY = "signal"
DIM = small_cnn1d.DIM


class AddPlace(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        place = torch.linspace(-1, 1, inputs.shape[2], device=inputs.device)
        return torch.cat([inputs, place.expand(len(inputs), 1, -1)], 1)


def build(channels: int) -> nn.Module:
    return nn.Sequential(AddPlace(), small_cnn1d.build(channels + 1))
