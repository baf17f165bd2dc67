"""The part of a store that one run trains, validates or is tested on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import PositiveInt

from rnc.errors import UserError
from rnc.metrics import group_means, label_gaps
from rnc.settings import Settings
from rnc.store import Split, Store

# Not the run's seed: every run and every size draws from one order, so smaller subsets lie in larger ones.
_SUBSET_SEED = 0


class Selection(Settings):
    """Which samples a run may use. The default is the whole store."""

    # Keep only these members of a group in every split: {"camera": ["1093"]}.
    groups: dict[str, tuple[str, ...]] = {}
    # Closed ranges of the first label, absent from training and validation.
    held_out: tuple[tuple[float, float], ...] = ()
    train_size: PositiveInt | None = None

    def is_held_out(self, labels: np.ndarray) -> np.ndarray:
        held = np.zeros(len(labels), bool)
        for low, high in self.held_out:
            held |= (low <= labels[:, 0]) & (labels[:, 0] <= high)
        return held

    def subset(self, store: Store, split: Split) -> "Subset":
        indices = store.indices(split)
        for name, members in self.groups.items():
            group = store.group(name)
            if absent := sorted(set(members) - set(group)):
                raise UserError(f"{store.info.dataset} has no {name} {' or '.join(absent)}.")
            indices = indices[np.isin(group[indices], members)]
        if split != "test":
            indices = indices[~self.is_held_out(store.labels[indices])]
        if not len(indices):
            raise UserError(f"{store.info.dataset} has no {split} samples with {self}.")
        if split == "train" and self.held_out:
            self._check_testable(store)
        if split == "train" and self.train_size:
            if self.train_size > len(indices):
                raise UserError(
                    f"train_size is {self.train_size}, but {store.info.dataset} has {len(indices)} for it."
                )
            place = np.random.default_rng(_SUBSET_SEED).permutation(len(store))[indices]
            indices = np.sort(indices[np.argsort(place)[: self.train_size]])
        return Subset(store, indices)

    def _check_testable(self, store: Store) -> None:
        """So that ranges that could not be scored are refused before anything is trained on them."""
        if len(store.indices("test")):
            labels = self.subset(store, "test").labels
            if (unseen := self.is_held_out(labels)).all() or not unseen.any():
                share, first = "all" if unseen.any() else "none", labels[:, 0]
                raise UserError(
                    f"held_out {self.held_out} covers {share} of the test labels of {store.info.dataset}, "
                    f"which run from {first.min():g} to {first.max():g}. Change the ranges."
                )


@dataclass(frozen=True)
class Subset:
    store: Store
    indices: np.ndarray

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.store.labels[self.indices]

    def at_most(self, samples: int) -> "Subset":
        """A fixed random draw of them, in the store's order."""
        drawn = np.random.default_rng(_SUBSET_SEED).permutation(self.indices)[:samples]
        return Subset(self.store, np.sort(drawn))

    def group(self, name: str) -> np.ndarray:
        return self.store.group(name)[self.indices]

    def scored(self, values: np.ndarray) -> np.ndarray:
        """Per-sample `values` as they are scored: averaged per recording where the store asks for it."""
        return values if self._score_groups is None else group_means(values, self._score_groups)

    def errors(self, predictions: np.ndarray) -> np.ndarray:
        """The error of each scored unit, from [samples, k] predictions."""
        return label_gaps(self.store.info, self.scored(predictions), self.scored(self.labels))

    @cached_property
    def _score_groups(self) -> np.ndarray | None:
        name = self.store.info.score_group
        return np.unique(self.group(name), return_inverse=True)[1] if name else None
