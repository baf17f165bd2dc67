import math

import numpy as np
import pytest

from rnc.conformal import Calibration


@pytest.mark.parametrize("n", [9, 10, 19, 29, 100, 999])
def test_independent_samples_give_the_textbook_rank(n):
    errors = np.random.default_rng(n).exponential([1e-6, 1e9], (n, 2))
    rank = math.ceil(9 * (n + 1) / 10)
    assert Calibration.fit(errors, np.arange(n)).radii == tuple(np.sort(errors, 0)[rank - 1])


@pytest.mark.parametrize("groups", [np.arange(8), np.arange(800) % 8])
def test_eight_groups_are_too_few_however_large(groups):
    assert Calibration.fit(np.ones((len(groups), 1)), groups).radii is None


def test_nine_groups_give_the_largest_error_despite_rounded_weights():
    errors = np.arange(63.0)[:, None]
    assert Calibration.fit(errors, np.arange(63) % 9).radii == (62,)


def test_a_new_group_is_covered_where_pooling_the_rows_falls_short():
    random, grouped, pooled = np.random.default_rng(0), [], []
    for _ in range(1000):
        groups = np.repeat(np.arange(11), random.integers(1, 40, 11))
        errors = np.abs(random.normal(size=11)[groups] + random.normal(0, 0.1, len(groups)))[:, None]
        seen, new = groups < 10, groups == 10
        for shares, codes in ((grouped, groups[seen]), (pooled, np.arange(seen.sum()))):
            shares.append((errors[new] <= Calibration.fit(errors[seen], codes).radii).mean())
    assert 0.89 < np.mean(grouped) < 0.95
    assert np.mean(pooled) < 0.87
