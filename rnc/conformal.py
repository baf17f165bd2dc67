"""Split-conformal prediction intervals, for samples that may come in dependent groups."""

from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from rnc.settings import Settings

PERCENT = 90
# With fewer, the chance that the next group's errors exceed all that were seen is itself too large.
FEWEST_GROUPS = -(-PERCENT // (100 - PERCENT))


class Calibration(Settings):
    """How far from a head's prediction each target lies, at most, for `PERCENT` of new samples."""

    # None if there were fewer than FEWEST_GROUPS groups.
    radii: tuple[NonNegativeFloat, ...] | None
    samples: PositiveInt
    groups: PositiveInt

    @classmethod
    def fit(cls, errors: np.ndarray, groups: np.ndarray) -> Self:
        """From absolute errors [samples, k] on groups that had no part in training or choosing the model.

        Each group weighs the same, and the group to come counts as one more, with infinite errors. For
        groups of one sample, that gives the usual error of rank ceil(0.9 (n + 1)).
        """
        _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        radii = None
        if len(sizes) >= FEWEST_GROUPS:
            order = errors.argsort(0)
            reached = np.cumsum(1 / sizes[member][order], 0)
            # The sums are rounded, and must not miss a weight that they reach exactly.
            rank = (reached >= (len(sizes) + 1) * PERCENT / 100 * (1 - 1e-9)).argmax(0)
            radii = tuple(np.take_along_axis(errors, order, 0)[rank, range(len(rank))].tolist())
        return cls(radii=radii, samples=len(errors), groups=len(sizes))
