"""Batches of views from a subset of a store, for training and for evaluation.

Each batch is made by one thread from its own random stream, so the number of threads changes nothing.
A modality's module in rnc.augment gives `check`, `make_views`, `to_inputs` and, but for tables, `decode`.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, count, islice
from types import ModuleType
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rnc.augment.cache import decoded
from rnc.augment.settings import ViewSettings
from rnc.distributed.workers import ALONE, Workers
from rnc.errors import UserError
from rnc.loader_threads import ahead, in_rounds, thread_count
from rnc.settings import named_module
from rnc.subset import Subset
from rnc.triton_support import runs_triton

# A batch's positions, and its random stream.
_Job = tuple[np.ndarray, np.random.Generator]


class Batch(NamedTuple):
    inputs: Tensor  # float32 [batch, views, channels, ...]; among several workers, only this one's share
    labels: Tensor  # float64 [batch, k], on the host
    positions: Tensor  # int64 [batch], into the subset, on the host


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
        self._samples, self.batch_size = len(subset), min(batch_size, len(subset))
        # Holds no reference to this object, so that the threads end when it goes.
        self._jobs = partial(_shuffled_jobs, self._samples, self.batch_size, seed)
        if workers.count > self.batch_size:
            raise UserError(
                f"{workers.count} workers cannot share a batch of {self.batch_size} samples. Start fewer."
            )
        if workers.count > 1:
            self._loader.keep_to_share(workers, self.batch_size)
        self._begun: dict[int, Iterator[Batch]] = {}

    def __len__(self) -> int:
        return self._samples // self.batch_size

    def epoch(self, number: int) -> Iterator[Batch]:
        """The batches of one epoch, which depend only on the seed and `number`."""
        if not self._loader.works_ahead:
            yield from self._loader.batches(self._jobs(number))
            return
        # One stream runs through all epochs, so that a GPU does not wait at the start of each.
        jobs = chain.from_iterable(map(self._jobs, count(number)))
        stream = self._begun.pop(number, None) or self._loader.batches(jobs)
        yield from islice(stream, len(self))
        self._begun = {number + 1: stream}


def evaluation_batches(
    subset: Subset, settings: ViewSettings, device: torch.device, *, augment_seed: int | None = None
) -> Iterator[Tensor]:
    """Every sample in order, as [batch, channels, ...]: its evaluation view, or a seeded training view."""
    loader = _Loader(subset, settings, 1, settings.augment and augment_seed is not None, device)
    parts = loader.in_parts(np.arange(len(subset)))
    jobs = zip(parts, np.random.default_rng(augment_seed).spawn(len(parts)), strict=True)
    return (batch.inputs[:, 0] for batch in loader.batches(jobs))


def _shuffled_jobs(samples: int, batch_size: int, seed: int, epoch: int) -> Iterator[_Job]:
    rng, steps = np.random.default_rng([seed, epoch]), samples // batch_size
    order = rng.permutation(samples)[: steps * batch_size]
    return zip(order.reshape(steps, batch_size), rng.spawn(steps), strict=True)


class _Loader:
    def __init__(
        self, subset: Subset, settings: ViewSettings, views: int, augment: bool, device: torch.device
    ) -> None:
        self.subset, self.settings, self.views, self.augment = subset, settings, views, augment
        self.device, info = torch.device(device), subset.store.info
        self.modality = named_module("rnc.augment", info.modality)
        self.modality.check(settings, info, augment)
        self.rows = slice(None)
        self.shapes: np.ndarray | None = None
        # A table's batch is one lookup, which is over before a thread could take it.
        self.is_table = info.modality == "table"
        # On a CPU, working ahead would take a core from under the network's threads, which then all wait.
        self.works_ahead = self.device.type != "cpu" and not self.is_table
        self.renderer: ModuleType | None = None
        if info.modality == "image" and runs_triton(self.device):
            from rnc.augment import gpu  # It needs Triton.

            self.renderer = gpu

    def in_parts(self, positions: np.ndarray) -> list[np.ndarray]:
        size = 4096 if self.is_table else 256 if self.works_ahead else 64
        return np.split(positions, range(size, len(positions), size))

    def keep_to_share(self, workers: Workers, batch_size: int) -> None:
        """A batch's random draws depend on the shapes of all its samples, so the workers pool those once."""
        parts = self.in_parts(np.arange(len(self.subset))[workers.share(len(self.subset))])
        own = [sample.shape for part in parts for sample in self._samples(part)]
        self.shapes = workers.join(torch.tensor(own, device=self.device), len(self.subset)).cpu().numpy()
        self.rows = workers.share(batch_size)

    def batches(self, jobs: Iterable[_Job]) -> Iterator[Batch]:
        threads = 1 if self.is_table else thread_count(self.device)
        for positions, tensors in (ahead if self.works_ahead else in_rounds)(self._make, jobs, threads):
            moved = [tensor.to(self.device, non_blocking=True) for tensor in tensors]
            views = self.renderer.render(*moved, size=self.settings.size) if self.renderer else moved[0]
            labels = torch.from_numpy(self.subset.labels[positions])
            yield Batch(self.modality.to_inputs(views), labels, torch.from_numpy(positions))

    def _samples(self, positions: np.ndarray) -> Sequence[np.ndarray] | np.ndarray:
        store, indices = self.subset.store, self.subset.indices[positions]
        return store.rows[indices] if self.is_table else decoded(store, indices, self.modality.decode)

    def _make(self, job: _Job) -> tuple[np.ndarray, list[Tensor]]:
        """The batch's views, or what the renderer makes them from."""
        positions, rng = job
        among = None if self.shapes is None else (self.shapes[positions], self.rows)
        samples = self._samples(positions[self.rows])
        request = (samples, self.settings, self.views, rng if self.augment else None, among)
        # A new thread would otherwise claim memory on the first GPU.
        with torch.cuda.device(self.device) if self.device.type == "cuda" else nullcontext():
            if self.renderer:
                tensors = self.renderer.pack(samples, self.modality.draw_recipes(*request))
            else:
                tensors = [torch.from_numpy(self.modality.make_views(*request))]
            return positions, [t.pin_memory() for t in tensors] if self.device.type == "cuda" else tensors
