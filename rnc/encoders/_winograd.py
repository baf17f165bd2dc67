"""A padded 3 x 3 convolution by Winograd's F(4 x 4, 3 x 3), for training in float32 on a CPU.

It needs a quarter of the multiplications (Lavin and Gray, 2016): 36 matrix products of transformed tiles.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from rnc.encoders import _winograd_kernels as kernels
from rnc.encoders._compiled import channels_last, run

# The polynomials are evaluated at these points, and at infinity.
_POWERS = torch.tensor([0, 1, -1, 2, -0.5], dtype=torch.float64)[:, None] ** torch.arange(6)


def _evaluation(coefficients: int) -> Tensor:
    return torch.cat([_POWERS[:, :coefficients], torch.eye(coefficients)[-1:]])


_INPUTS = _evaluation(6).inverse().T.float().contiguous()
# The outputs are a tile's inner 4 x 4 pixels.
_OUTPUTS = torch.nn.functional.pad(_evaluation(4), (1, 1)).float()
_TAPS = torch.kron(_evaluation(3), _evaluation(3)).float()
# Enough for an efficient product, and few enough to stay in the processor's cache.
_TILES_AT_ONCE = 512


class Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor) -> Tensor:
        maps, (outputs, inputs) = channels_last(maps), weight.shape[:2]
        factors = (_TAPS @ weight.permute(2, 3, 0, 1).reshape(9, -1)).view(36, outputs, inputs)
        out = maps.new_empty(*maps.shape[:3], outputs)
        for part, result in _parts(maps, out):
            _collect(_spread(part, _INPUTS) @ factors.mT, _OUTPUTS, result)
        ctx.save_for_backward(maps, factors)
        return out.movedim(-1, 1)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor]:
        maps, factors = ctx.saved_tensors
        for_maps, for_factors = torch.empty_like(maps), torch.zeros_like(factors)
        for part, above, result in _parts(maps, channels_last(upstream), for_maps):
            tiles = _spread(above, _OUTPUTS)
            _collect(tiles @ factors, _INPUTS, result)
            for_factors.baddbmm_(tiles.mT, _spread(part, _INPUTS))
        for_weight = (_TAPS.T @ for_factors.flatten(1)).view(3, 3, *factors.shape[1:])
        return for_maps.movedim(-1, 1), for_weight.permute(2, 3, 0, 1)


def _tiles_of_one(maps: Tensor) -> int:
    return ((maps.shape[1] + 3) // 4) * ((maps.shape[2] + 3) // 4)


def _parts(*batches: Tensor) -> Iterator[tuple[Tensor, ...]]:
    # A kernel's threads share out the samples.
    threads = torch.get_num_threads()
    samples = threads * max(round(_TILES_AT_ONCE / _tiles_of_one(batches[0]) / threads), 1)
    return zip(*(batch.split(samples) for batch in batches), strict=True)


def _spread(maps: Tensor, matrix: Tensor) -> Tensor:
    tiles = maps.new_empty(36, len(maps) * _tiles_of_one(maps), maps.shape[-1])
    run(kernels.spread, maps, matrix, tiles)
    return tiles


def _collect(tiles: Tensor, matrix: Tensor, maps: Tensor) -> None:
    run(kernels.collect, tiles, matrix.T.contiguous(), maps)
