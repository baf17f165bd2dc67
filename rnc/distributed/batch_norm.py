"""Batch normalisation by the statistics of the whole batch, of which each worker holds a share."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from rnc.distributed.workers import Workers


def normalise_globally(network: nn.Module, workers: Workers) -> None:
    """Change the network's batch norm layers in place. Their weights and their names stay."""
    for layer in network.modules():
        if workers.count > 1 and isinstance(layer, _BatchNorm):
            shared = _OnCpu if layer.weight.is_cpu else _OnGpu
            name, members = type(layer).__name__, dict[str, object](workers=workers)
            if name == "BatchNormAct2d":
                members["forward"] = _normalise_and_activate
            # Slipped in beneath the layer's class, so that a subclass keeps its own `forward`.
            layer.__class__ = type(name, (type(layer), shared), members)


def _normalise_and_activate(layer: Any, maps: Tensor) -> Tensor:
    """For timm's layer, whose own `forward` never calls its base class's."""
    return layer.act(layer.drop(super(nn.BatchNorm2d, layer).forward(maps)))


class _OnGpu(nn.SyncBatchNorm):
    process_group = None


class _OnCpu(_BatchNorm):
    """SyncBatchNorm has no kernels for a CPU."""

    workers: Workers
    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def forward(self, maps: Tensor) -> Tensor:
        if not self.training:
            return super().forward(maps)
        axes, per_channel = (0, *range(2, maps.ndim)), (-1, *[1] * (maps.ndim - 2))
        values = maps.to(self.weight.dtype)
        own_mean = values.mean(axes)
        centred = values - own_mean.view(per_channel)

        # In float64, because the variance is a difference of these sums.
        mean, variance = own_mean.double(), centred.square().mean(axes).double()
        moments = torch.stack([torch.ones_like(mean), mean, variance + mean.square()])
        count, total, squares = self.workers.sum(moments * (maps.numel() // self.num_features))
        mean = total / count
        variance = (squares / count - mean.square()).clamp(min=0)

        with torch.no_grad():
            self.running_mean.lerp_(mean.to(values.dtype), self.momentum)
            self.running_var.lerp_((variance * count / (count - 1)).to(values.dtype), self.momentum)
            self.num_batches_tracked += 1
        gain = self.weight * (variance + self.eps).rsqrt()
        shift = self.bias + (own_mean - mean) * gain
        gain, shift = (x.to(values.dtype).view(per_channel) for x in (gain, shift))
        return (centred * gain + shift).to(maps.dtype)
