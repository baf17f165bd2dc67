"""Views of stored signals: crops in time."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rnc.augment.settings import ViewSettings
from rnc.errors import UserError
from rnc.store import StoreInfo


def check(settings: ViewSettings, info: StoreInfo, augment: bool) -> None:
    assert info.signal_shape
    if settings.size > (steps := info.signal_shape[1]):
        raise UserError(
            f"The view size is {settings.size}, but the windows of {info.dataset} have {steps} steps. "
            f"Set size to {steps} or less."
        )


def decode(blob: np.ndarray, info: StoreInfo) -> np.ndarray:
    """float32 [channels, steps]."""
    assert info.signal_shape
    return blob.view("<f4").reshape(info.signal_shape)


def make_views(
    signals: Sequence[np.ndarray],
    settings: ViewSettings,
    views: int,
    rng: np.random.Generator | None,
    among: tuple[np.ndarray, slice] | None = None,
) -> np.ndarray:
    """float32 [signals, views, channels, size]: random crops, or without `rng` the central one.

    For signals that are part of a batch, `among` holds the shapes of all of it and their rows in it.
    """
    batch, rows = among or (signals, slice(None))
    shape, slack = (len(batch), views), signals[0].shape[1] - settings.size
    starts = (rng.integers(slack, size=shape, endpoint=True) if rng else np.full(shape, slack // 2))[rows]
    return np.array(
        [[signal[:, s : s + settings.size] for s in its] for signal, its in zip(signals, starts, strict=True)]
    )


def to_inputs(crops: np.ndarray | Tensor) -> Tensor:
    """Stored signals are already scaled."""
    return torch.as_tensor(crops)
