"""Batches of views from a subset of a store, for training and for evaluation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rnc.augment.settings import ViewSettings
from rnc.settings import named_module
from rnc.subset import Subset


class Batch(NamedTuple):
    inputs: Tensor  # float32 [batch, views, channels, ...]
    labels: Tensor  # float64 [batch, k]
    positions: Tensor  # int64 [batch], into the subset


class TrainingBatches:
    def __init__(
        self,
        subset: Subset,
        settings: ViewSettings,
        *,
        batch_size: int,
        views: int,
        seed: int,
        device: torch.device,
    ) -> None:
        self.subset, self.settings, self.views, self.seed, self.device = subset, settings, views, seed, device
        self.batch_size = min(batch_size, len(subset))
        named_module("rnc.augment", subset.store.info.modality).check(
            settings, subset.store.info, settings.augment
        )

    def __len__(self) -> int:
        return len(self.subset) // self.batch_size

    def epoch(self, number: int) -> Iterator[Batch]:
        rng = np.random.default_rng([self.seed, number])
        order = rng.permutation(len(self.subset))[: len(self) * self.batch_size]
        for positions in order.reshape(len(self), -1):
            inputs = _inputs(self.subset, positions, self.settings, self.views, rng, self.device)
            rest = (torch.from_numpy(x).to(self.device) for x in (self.subset.labels[positions], positions))
            yield Batch(inputs, *rest)


def evaluation_batches(
    subset: Subset, settings: ViewSettings, device: torch.device, *, augment_seed: int | None = None
) -> Iterator[Tensor]:
    rng = None if augment_seed is None else np.random.default_rng(augment_seed)
    for start in range(0, len(subset), 128):
        yield _inputs(subset, np.arange(start, min(start + 128, len(subset))), settings, 1, rng, device)[:, 0]


def _inputs(subset, positions, settings, views, rng, device):
    info = subset.store.info
    modality = named_module("rnc.augment", info.modality)
    rng = rng if settings.augment else None
    modality.check(settings, info, rng is not None)
    samples = [modality.decode(blob, info) for blob in subset.store.read(subset.indices[positions])]
    return modality.to_inputs(torch.from_numpy(modality.make_views(samples, settings, views, rng)).to(device))
