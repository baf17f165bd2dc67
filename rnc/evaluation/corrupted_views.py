"""Every corruption of a batch of views, made in parallel. Workers import this module: no torch here."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Self

import numpy as np
from joblib import Parallel, delayed

from rnc.errors import UserError
from rnc.store import StoreInfo

SEVERITIES = (1, 2, 3, 4, 5)
CLEAN = "clean"


@dataclass(frozen=True)
class Corruptions:
    """The corruptions that suit one kind of input."""

    names: tuple[str, ...]
    # (view, name, severity, seed) -> view
    corrupt: Callable[[np.ndarray, str, int, int], np.ndarray]
    # joblib's loky starts processes without importing the main module, and so without torch.
    backend: str

    @classmethod
    def for_store(cls, info: StoreInfo) -> Self:
        if info.modality == "image":
            from rnc.evaluation import image_corruptions

            return cls(image_corruptions.NAMES, image_corruptions.corrupt_image, "loky")
        from rnc.evaluation import signal_corruptions

        if info.sampling_rate is None:
            raise UserError(f"Mains hum needs a sampling rate, and the {info.dataset} store has none.")
        corrupt = partial(signal_corruptions.corrupt_signal, rate=info.sampling_rate)
        return cls(signal_corruptions.NAMES, corrupt, "threading")

    @property
    def settings(self) -> list[str]:
        return [CLEAN, *(f"{name}:{severity}" for name, severity in product(self.names, SEVERITIES))]

    def versions(
        self, views: np.ndarray, samples: np.ndarray, *, workers: int = -1, wait: bool = True
    ) -> Iterator[np.ndarray]:
        """`views` [B, ...] as each of `settings` has them.

        A view's randomness depends only on its number in `samples` [B], the type and the severity.
        With `wait`, the workers finish before the first version is handed over.
        """
        parallel = Parallel(workers, backend=self.backend, return_as="generator", max_nbytes=None)
        corrupted: Iterable[np.ndarray] = parallel(
            delayed(self._corrupt_all)(views, samples, name, severity)
            for name, severity in product(self.names, SEVERITIES)
        )
        if wait:
            corrupted = list(corrupted)
        yield views
        yield from corrupted

    def _corrupt_all(self, views: np.ndarray, samples: np.ndarray, name: str, severity: int) -> np.ndarray:
        kind = zlib.crc32(name.encode())
        seeds = [
            int(np.random.SeedSequence([sample, kind, severity]).generate_state(1)[0]) for sample in samples
        ]
        return np.stack(
            [self.corrupt(view, name, severity, seed) for view, seed in zip(views, seeds, strict=True)]
        )
