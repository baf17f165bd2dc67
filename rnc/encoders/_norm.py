"""Batch norm and the steps that follow it in a ResNet, fused for training on a CPU.

As separate layers they take a fifth of a step there, most of it in moving the maps through memory.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from rnc.encoders import _norm_kernels as kernels
from rnc.encoders._compiled import channels_last, run


class FusedNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor, shortcut: Tensor | None, norm: Any, pooled: bool
    ) -> Tensor:
        maps = peaks = channels_last(maps)
        samples, height, width, channels = maps.shape
        count = samples * height * width
        # Sums around a value near the mean lose nothing to cancellation.
        centre, sums = maps[0].mean((0, 1), dtype=torch.float32), torch.zeros(samples, 2, channels)
        run(kernels.moments, maps.flatten(1, 2), centre, sums)
        offset, squares = sums.double().sum(0) / count
        mean, variance = (centre + offset).float(), (squares - offset**2).clamp(min=0).float()
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (count / (count - 1)), norm.momentum)
        norm.num_batches_tracked += 1

        scale, taps = (variance + norm.eps).rsqrt(), None
        gain = weight * scale
        if pooled:
            # Norm and ReLU keep or reverse the order of values, so pooling can go first.
            peaks = maps.new_empty(samples, (height + 1) // 2, (width + 1) // 2, channels)
            taps = torch.empty_like(peaks, dtype=torch.uint8)
            run(kernels.pool, maps, torch.ones(channels).copysign(gain), peaks, taps)
        out = torch.empty_like(peaks)
        added = None if shortcut is None else channels_last(shortcut).flatten(1, 2)
        run(kernels.activate, peaks.flatten(1, 2), gain, bias - mean * gain, added, out.flatten(1, 2))
        ctx.save_for_backward(maps, peaks, taps, out, mean, scale, gain)
        ctx.count, ctx.has_shortcut = count, shortcut is not None
        return out.movedim(-1, 1)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        maps, peaks, taps, out, mean, scale, gain = ctx.saved_tensors
        passed, result = torch.empty_like(out), torch.empty_like(maps)
        sums = torch.zeros(len(maps), 2, len(mean))
        flat = (tensor.flatten(1, 2) for tensor in (channels_last(upstream), out, peaks, passed))
        run(kernels.gate, *flat, mean, sums)
        for_bias, products = sums.double().sum(0).float()
        for_weight = products * scale
        slope = -gain * scale * for_weight / ctx.count
        factors = torch.stack([gain, slope, -gain * for_bias / ctx.count - mean * slope])
        if taps is None:
            run(kernels.combine, passed.flatten(1, 2), maps.flatten(1, 2), factors, result.flatten(1, 2))
        else:
            run(kernels.unpool, passed, taps, maps, factors, result)
        for_shortcut = passed.movedim(-1, 1) if ctx.has_shortcut else None
        return result.movedim(-1, 1), for_weight, for_bias, for_shortcut, None, None
