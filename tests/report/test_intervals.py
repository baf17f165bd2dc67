import numpy as np
import pytest
from scipy import stats

from rnc.report.intervals import interval, over_draws, over_groups, over_seeds

# The SD of a seed's effect, of a group's and of a unit's own noise; then the groups' sizes.
WORLDS = {
    "seeds and test set alike": (1, 3, 1, [5] * 40),
    "mostly seeds": (1, 0.3, 1, [5] * 40),
    "mostly test set": (0.02, 1, 1, [5] * 40),
    "three groups": (0.1, 1, 1, [50] * 3),
    "uneven groups": (0.05, 1, 1, [100, 60, 30] + [2] * 20),
}
TRIALS = 3000


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("world", WORLDS)
def test_intervals_cover_the_truth_95_times_in_100(world, seeds):
    of_seed, of_group, of_unit, sizes = WORLDS[world]
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    covered = 0
    for _ in range(TRIALS):
        differences = (
            rng.normal(0, of_seed, (seeds, 1))
            + rng.normal(0, of_group, len(sizes))[groups]
            + rng.laplace(0, of_unit, (seeds, len(groups)))
        )
        spreads = over_seeds(differences.mean(1)), over_groups(differences.mean(0), groups)
        covered += interval(differences.mean(), *spreads).sign == 0
    print(f"coverage {covered / TRIALS:.3f}")
    # From three standard errors of the simulation below 95%, to short of a useless width.
    assert 0.938 <= covered / TRIALS <= 0.997


def test_one_source_alone_gives_the_t_interval():
    values = np.random.default_rng(0).normal(1, 1, 12)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    for spread in over_seeds(values), over_groups(values, np.arange(12)):
        found = interval(values.mean(), spread)
        assert (found.low, found.high) == pytest.approx(expected)


def test_copies_within_a_group_add_no_certainty():
    values, groups = np.random.default_rng(0).normal(size=8), np.arange(8)
    assert over_groups(values.repeat(50), groups.repeat(50)) == pytest.approx(over_groups(values, groups))


def test_bootstrap_draws_agree_with_leaving_groups_out():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=5), np.arange(5)
    draws = np.append(rng.choice(values, (50_000, 5)).mean(1), np.nan)
    assert over_draws(draws, groups) == pytest.approx(over_groups(values, groups), rel=0.02)


def test_one_seed_or_one_group_shows_no_spread():
    assert over_seeds(np.ones(1)) is None
    assert over_groups(np.arange(5.0), np.zeros(5)) is None
    assert over_draws(np.arange(5.0), np.zeros(5)) is None
