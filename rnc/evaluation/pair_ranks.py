"""Spearman's correlation between two values of every pair of samples, and its bootstrap over groups.

Ranking two million pairs again for each resample would take minutes. Instead each pair's influence on the
correlation is worked out once, and a resample reweights the influences: one matrix product for all resamples.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

DRAWS = 2000
# Not the run's seed: draws are paired between models.
_RESAMPLING_SEED = 0
_ALMOST_ONE = 1 - 1e-9


def spearman(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> tuple[float, np.ndarray]:
    """The correlation of `x` and `y`, which vary and are in `pdist` order, and its value in each resample.

    `groups` [samples] has codes from 0 with no gaps.
    """
    u, v = _Ranks(x), _Ranks(y)
    rho = float(np.mean(u.scores * v.scores))
    covariance = u.scores * v.scores + u.shift(v.scores) + v.shift(u.scores)
    variances = u.scores**2 + 2 * u.shift(u.scores) + v.scores**2 + 2 * v.shift(v.scores)
    influence = covariance - rho / 2 * variances
    changes = resampled_means(influence - influence.mean(), groups, resamples(groups.max() + 1))
    # On Fisher's scale, where a change is nearer to linear and cannot carry a draw past 1.
    centre = np.clip(rho, -_ALMOST_ONE, _ALMOST_ONE)
    return rho, np.tanh(np.arctanh(centre) + changes / (1 - centre**2))


def resamples(groups: int) -> np.ndarray:
    """How often each group is drawn in each resample: [DRAWS, groups]."""
    random = np.random.default_rng(_RESAMPLING_SEED)
    return random.multinomial(groups, np.full(groups, 1 / groups), DRAWS).astype(np.float64)


def resampled_means(values: np.ndarray, groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of pair `values` in each resample; 0 in one without pairs.

    Each copy of a group brings its own inner pairs, and is not paired with its other copies.
    """
    members = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))

    def total(values: np.ndarray) -> np.ndarray:
        between = members @ squareform(values) @ members.T
        within = between.diagonal().copy()
        np.fill_diagonal(between, 0)
        return np.einsum("dg,dg->d", counts @ between, counts) + counts @ within

    return total(values) / np.maximum(total(np.ones_like(values)), 1)


class _Ranks:
    """`scores` are ranks with mean 0 and SD 1. Ties share their mean rank."""

    def __init__(self, values: np.ndarray) -> None:
        _, self._tie, counts = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2)[self._tie]
        self._spread = ranks.std()
        self.scores = (ranks - ranks.mean()) / self._spread

    def shift(self, other: np.ndarray) -> np.ndarray:
        """How more weight on each pair moves the mean of `scores * other`, by raising the ranks above it."""
        sums = np.bincount(self._tie, other)
        return (sums.sum() - sums.cumsum() + sums / 2)[self._tie] / self._spread
