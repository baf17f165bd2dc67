"""How far rounding may have moved each label, which decides what counts as a tie."""

import torch
from torch import Tensor

# Distances are worked out in float64, so float64 labels need room for that arithmetic too.
FLOAT64_PRECISION = 16 * torch.finfo(torch.float64).eps


def rounding_radii(values: Tensor, stored_as: torch.dtype) -> Tensor:
    """Bound the rounding error of one label column's distinct `values` ([m], ascending, float64)."""
    if not stored_as.is_floating_point or len(values) == 1:
        return torch.zeros_like(values)
    size = values.abs()
    precision = torch.full_like(values[0], max(torch.finfo(stored_as).eps, torch.finfo(torch.float32).eps))
    whole = ((values == values.round()) & (size * precision <= 2)).all()
    if stored_as == torch.float64:
        was_float32 = (values == values.float()).all()
        precision = precision.where(was_float32, FLOAT64_PRECISION)

    mean_gap = (values[-1:] - values[:1]) / (len(values) - 1)
    gaps = torch.cat([mean_gap, values.diff(), mean_gap])
    room = torch.maximum(gaps[:-1], gaps[1:])
    # Where labels fill their format's every step, their radii must not chain them into one tie.
    own = torch.minimum(size * precision / 2, room / 8)
    # A change of units (centring above all) leaves small labels with the error of typical ones.
    inherited = torch.minimum(2 * precision * size.median(), room / 4096)
    return (own + inherited) * ~whole
