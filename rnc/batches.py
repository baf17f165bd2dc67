"""Batches of views from a subset of a store, for training and for evaluation.

Each batch is made by one thread from its own random stream, so the number of threads changes nothing.
A modality's module in rnc.augment gives `check`, `decode`, `make_views` and `to_inputs`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rnc.augment.cache import decoded
from rnc.augment.settings import ViewSettings
from rnc.distributed.workers import ALONE, Workers
from rnc.errors import UserError
from rnc.settings import named_module
from rnc.subset import Subset

_EVALUATION_BATCH = 64
# Each thread holds a batch or two in memory.
_MOST_THREADS = 8


class Batch(NamedTuple):
    inputs: Tensor  # float32 [batch, views, channels, ...]; among several workers, only this one's share
    labels: Tensor  # float64 [batch, k]
    positions: Tensor  # int64 [batch], into the subset


class TrainingBatches:
    """Shuffled batches on `device`. The last short one is dropped, unless it is the only one.

    Each of the `workers` makes its share of the views that one process would make, and has all the labels.
    Raises UserError if the settings do not suit the store, or there are more workers than a batch's samples.
    """

    def __init__(
        self,
        subset: Subset,
        settings: ViewSettings,
        *,
        batch_size: int,
        views: int,
        seed: int,
        device: torch.device,
        workers: Workers = ALONE,
    ) -> None:
        self._loader = _Loader(subset, settings, views, settings.augment, device)
        self._samples, self.batch_size, self._seed = len(subset), min(batch_size, len(subset)), seed
        if workers.count > self.batch_size:
            raise UserError(
                f"{workers.count} workers cannot share a batch of {self.batch_size} samples. Start fewer."
            )
        if workers.count > 1:
            self._loader.keep_to_share(workers, self.batch_size)

    def __len__(self) -> int:
        return self._samples // self.batch_size

    def epoch(self, number: int) -> Iterator[Batch]:
        """The batches of one epoch, which depend only on the seed and `number`."""
        rng = np.random.default_rng([self._seed, number])
        order = rng.permutation(self._samples)[: len(self) * self.batch_size]
        return self._loader.batches(np.split(order, len(self)), rng)


def evaluation_batches(
    subset: Subset, settings: ViewSettings, device: torch.device, *, augment_seed: int | None = None
) -> Iterator[Tensor]:
    """Every sample in order, as [batch, channels, ...]: its evaluation view, or a seeded training view."""
    loader = _Loader(subset, settings, 1, settings.augment and augment_seed is not None, device)
    parts = np.split(np.arange(len(subset)), range(_EVALUATION_BATCH, len(subset), _EVALUATION_BATCH))
    return (batch.inputs[:, 0] for batch in loader.batches(parts, np.random.default_rng(augment_seed)))


class _Loader:
    def __init__(
        self, subset: Subset, settings: ViewSettings, views: int, augment: bool, device: torch.device
    ) -> None:
        self.subset, self.settings, self.views, self.augment = subset, settings, views, augment
        self.device = torch.device(device)
        self.modality = named_module("rnc.augment", subset.store.info.modality)
        self.modality.check(settings, subset.store.info, augment)
        self.rows = slice(None)
        self.shapes: np.ndarray | None = None

    def keep_to_share(self, workers: Workers, batch_size: int) -> None:
        """A batch's random draws depend on the shapes of all its samples, so the workers pool those once."""
        store, indices = self.subset.store, self.subset.indices[workers.share(len(self.subset))]
        parts = np.split(indices, range(_EVALUATION_BATCH, len(indices), _EVALUATION_BATCH))
        own = [sample.shape for part in parts for sample in decoded(store, part, self.modality.decode)]
        self.shapes = workers.join(torch.tensor(own, device=self.device), len(self.subset)).cpu().numpy()
        self.rows = workers.share(batch_size)

    def batches(self, parts: Sequence[np.ndarray], rng: np.random.Generator) -> Iterator[Batch]:
        """One batch for each array of positions."""
        on_cpu = self.device.type == "cpu"
        threads = min(torch.get_num_threads() if on_cpu else os.cpu_count() or 1, _MOST_THREADS)
        jobs = list(zip(parts, rng.spawn(len(parts)), strict=True))
        for tensors in _in_rounds(self._make, jobs, threads, ahead=not on_cpu):
            views, labels, positions = (tensor.to(self.device, non_blocking=True) for tensor in tensors)
            yield Batch(self.modality.to_inputs(views), labels, positions)

    def _make(self, job: tuple[np.ndarray, np.random.Generator]) -> list[Tensor]:
        positions, rng = job
        samples = decoded(self.subset.store, self.subset.indices[positions[self.rows]], self.modality.decode)
        among = None if self.shapes is None else (self.shapes[positions], self.rows)
        views = self.modality.make_views(
            samples, self.settings, self.views, rng if self.augment else None, among
        )
        tensors = [torch.from_numpy(array) for array in (views, self.subset.labels[positions], positions)]
        if self.device.type != "cuda":
            return tensors
        # A new thread would otherwise claim memory on the first GPU.
        with torch.cuda.device(self.device):
            return [tensor.pin_memory() for tensor in tensors]


def _in_rounds(make: Callable, jobs: Sequence, threads: int, *, ahead: bool) -> Iterator[list[Tensor]]:
    """`map(make, jobs)`, `threads` jobs at a time.

    With `ahead`, the next round is made while this one is used. That suits a GPU. On a CPU it would
    take a core from under the network's threads, which then all wait for it.
    """
    if threads == 1 and not ahead:
        yield from map(make, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        ready: list[list[Tensor]] = []
        for start in range(0, len(jobs), threads):
            if not ahead:
                yield from ready
            coming = pool.map(make, jobs[start : start + threads])
            if ahead:
                yield from ready
            ready = list(coming)
        yield from ready
