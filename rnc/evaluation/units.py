"""Scored units (samples, or recordings where the store averages them) and the groups that they lie in."""

import numpy as np

from rnc.subset import Subset

# Not the run's seed: every model is measured on the same samples.
_CHOICE_SEED = 0


def unit_codes(subset: Subset) -> np.ndarray:
    """Each sample's row in `subset.scored(...)`."""
    return _codes(subset, subset.store.info.score_group)


def sample_groups(subset: Subset) -> np.ndarray:
    """For each sample, the code of the group that intervals resample whole."""
    info = subset.store.info
    return _codes(subset, info.dependent_group or info.score_group)


def unit_groups(subset: Subset) -> np.ndarray:
    """`sample_groups` for each scored unit."""
    return sample_groups(subset)[np.unique(unit_codes(subset), return_index=True)[1]]


def some_units(subset: Subset, limit: int | None) -> Subset:
    """A fixed random choice of at most `limit` scored units, each with all of its samples."""
    return _choose(subset, unit_codes(subset), limit)


def some_samples(subset: Subset, limit: int | None) -> Subset:
    """A fixed random choice of at most `limit` samples."""
    return _choose(subset, np.arange(len(subset)), limit)


def _choose(subset: Subset, codes: np.ndarray, limit: int | None) -> Subset:
    chosen = np.random.default_rng(_CHOICE_SEED).permutation(codes.max() + 1)[:limit]
    return Subset(subset.store, subset.indices[np.isin(codes, chosen)])


def _codes(subset: Subset, group: str | None) -> np.ndarray:
    return np.unique(subset.group(group), return_inverse=True)[1] if group else np.arange(len(subset))
