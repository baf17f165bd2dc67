"""The fused batch norm against torch's own layers in float64."""

import copy

import pytest
import torch
from torch import nn

from rnc.encoders._layers import activated

pytestmark = pytest.mark.slow  # Numba compiles on first use.


def case(dtype, side, offset=0):
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(19)
    norm.weight.data.normal_(), norm.bias.data.normal_()
    maps, shortcut = torch.randn(2, 5, 19, side, side + 3).to(dtype)
    return norm, (maps + offset).requires_grad_(), shortcut.requires_grad_()


def outcome(result, norm, leaves):
    upstream = torch.randn(result.shape, generator=torch.Generator().manual_seed(1)).bfloat16()
    gradients = torch.autograd.grad(result, [*leaves, *norm.parameters()], upstream.to(result.dtype))
    return [value.double() for value in (result, *gradients, *norm.buffers())]


@pytest.mark.parametrize("side", [1, 6, 7])
@pytest.mark.parametrize("kind", ["plain", "shortcut", "pooled"])
@pytest.mark.parametrize(
    ("dtype", "offset", "tolerance"),
    [(torch.float32, 0, 1e-6), (torch.float32, 300, 1e-4), (torch.bfloat16, 0, 3e-3)],
)
def test_values_gradients_and_statistics_are_torchs(dtype, offset, tolerance, kind, side):
    norm, *leaves = case(dtype, side, offset)
    leaves = leaves if kind == "shortcut" else leaves[:1]
    plain, doubles = copy.deepcopy(norm).double(), [x.detach().double().requires_grad_() for x in leaves]
    expected = (plain(doubles[0]) + sum(doubles[1:])).relu()
    if kind == "pooled":
        expected = nn.MaxPool2d(3, 2, 1)(expected)
    result = activated(leaves[0], norm, *leaves[1:], pooled=kind == "pooled")
    assert (result.dtype, result.grad_fn.name()) == (dtype, "FusedNormBackward")
    for ours, theirs in zip(outcome(result, norm, leaves), outcome(expected, plain, doubles), strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm()


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_divergence_shows_in_the_result(dtype, pooled, value):
    norm, maps, _ = case(dtype, 4)
    maps.data[2, 3, 1, 1] = value
    assert activated(maps, norm, pooled=pooled)[:, 3].isnan().all()


def test_the_number_of_threads_changes_nothing_and_is_left_alone():
    before, outcomes = torch.get_num_threads(), []
    for threads in (1, 2):
        torch.set_num_threads(threads)
        norm, maps, _ = case(torch.float32, 9)
        outcomes.append(outcome(activated(maps, norm, pooled=True), norm, [maps]))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    torch.testing.assert_close(*outcomes, rtol=0, atol=0)
