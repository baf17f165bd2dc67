"""A 95% interval for a paired difference that varies both with the seed and with the test set."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Spread(NamedTuple):
    """One source's share of an estimate's variance, and the degrees of freedom with which it is known."""

    variance: float
    freedom: float


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def sign(self) -> int:
        """1 or -1 when the interval lies wholly above or below zero, otherwise 0."""
        return int(self.low > 0) - int(self.high < 0)


def over_seeds(differences: np.ndarray) -> Spread | None:
    """From each seed's difference on the whole test set. One seed shows no spread."""
    seeds = len(differences)
    return Spread(differences.var(ddof=1) / seeds, seeds - 1) if seeds > 1 else None


def over_groups(differences: np.ndarray, groups: np.ndarray) -> Spread | None:
    """From each test unit's difference, by leaving out one group at a time. One group shows no spread."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    without = (differences.sum() - np.bincount(member, differences)) / (len(differences) - sizes)
    return Spread((len(sizes) - 1) * without.var(), _freedom(sizes))


def over_draws(differences: np.ndarray, groups: np.ndarray | None) -> Spread | None:
    """From the difference in each bootstrap resample of `groups`; without them, of very many."""
    if not len(differences := differences[np.isfinite(differences)]) > 1:
        return None
    if groups is None:
        return Spread(differences.var(ddof=1), np.inf)
    sizes = np.unique(groups, return_counts=True)[1]
    if len(sizes) < 2:
        return None
    # A bootstrap of G groups has only (G - 1) / G of the variance.
    return Spread(differences.var(ddof=1) * len(sizes) / (len(sizes) - 1), _freedom(sizes))


def interval(estimate: float, *spreads: Spread) -> Interval:
    """Each source's own t margin, added in quadrature (Banerjee's interval).

    Pooling the degrees of freedom, as Welch's interval does, covers too seldom with two or three seeds.
    """
    margin = np.sqrt(sum(stdtrit(s.freedom, 0.975) ** 2 * s.variance for s in spreads))
    return Interval(float(estimate - margin), float(estimate + margin))


def _freedom(sizes: np.ndarray) -> float:
    # A few large groups among many small ones count as few.
    return max(float(sizes.sum() ** 2 / np.square(sizes).sum()) - 1, 1)
