"""Winograd's convolution against torch's own in float64."""

import pytest
import torch
from torch import nn

from rnc.encoders._layers import Convolution3x3

pytestmark = pytest.mark.slow  # Numba compiles on first use.


@pytest.mark.parametrize("shape", [(130, 4, 4), (600, 4, 4), (43, 7, 7), (37, 14, 17), (1, 97, 99)])
def test_values_and_gradients_are_torchs(shape):
    torch.manual_seed(0)
    plain = nn.Conv2d(19, 35, 3, padding=1, bias=False)
    maps = torch.randn(shape[0], 19, *shape[1:]).relu().requires_grad_()
    result = Convolution3x3(plain)(maps)
    assert result.grad_fn.name() == "WinogradBackward"
    expected = nn.functional.conv2d(maps.double(), plain.weight.double(), padding=1)
    upstream = torch.randn_like(expected)
    outcomes = (
        [out, *torch.autograd.grad(out, [maps, plain.weight], upstream.to(out.dtype))]
        for out in (result, expected)
    )
    for ours, theirs in zip(*outcomes, strict=True):
        assert (ours - theirs).norm() <= 5e-6 * theirs.norm()
