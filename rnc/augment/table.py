"""Views of a table's rows: the rows themselves. Scaling and noise are the encoder's."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rnc.augment.settings import ViewSettings
from rnc.store import StoreInfo


def check(settings: ViewSettings, info: StoreInfo, augment: bool) -> None:
    """No setting of views applies to a table."""


def make_views(
    rows: Sequence[np.ndarray] | np.ndarray,
    settings: ViewSettings,
    views: int,
    rng: np.random.Generator | None,
    among: tuple[np.ndarray, slice] | None = None,
) -> np.ndarray:
    """float32 [rows, views, columns]."""
    return np.asarray(rows)[:, None].repeat(views, axis=1)


def to_inputs(rows: np.ndarray | Tensor) -> Tensor:
    return torch.as_tensor(rows)
