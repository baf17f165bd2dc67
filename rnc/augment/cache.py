"""Decoded samples, of which a bounded amount is kept for as long as their store is open."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np

from rnc.store import Store, StoreInfo

BYTES_PER_STORE = 256 << 20


@dataclass
class _Kept:
    samples: dict[int, np.ndarray] = field(default_factory=dict)
    size: int = 0


_kept: WeakKeyDictionary[Store, _Kept] = WeakKeyDictionary()
_lock = Lock()


def decoded(
    store: Store, indices: np.ndarray, decode: Callable[[np.ndarray, StoreInfo], np.ndarray]
) -> list[np.ndarray]:
    """The decoded samples at `indices`. They are shared, so callers must not write to them."""
    wanted = indices.tolist()
    with _lock:
        kept = _kept.setdefault(store, _Kept())
        missing = [index for index in wanted if index not in kept.samples]
    fresh = {
        index: decode(blob, store.info) for index, blob in zip(missing, store.read(missing), strict=True)
    }
    with _lock:
        # Nothing is evicted: in a shuffled epoch, a recent sample is no likelier to be wanted than any other.
        for index, sample in fresh.items():
            if index not in kept.samples and kept.size + sample.nbytes <= BYTES_PER_STORE:
                kept.samples[index] = sample
                kept.size += sample.nbytes
        return [fresh[index] if index in fresh else kept.samples[index] for index in wanted]
