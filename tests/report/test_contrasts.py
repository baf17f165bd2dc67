import numpy as np
import pytest
from scipy import stats

from rnc.evaluation.findings import Findings, Key
from rnc.report.contrasts import between, measure
from rnc.report.results import Arm
from tests.report.made_up import info, results, scored

RNC, L1 = Arm("heads", "skyfinder", "rnc(l1)"), Arm("heads", "skyfinder", "l1")


def difference(rnc, l1, l1_groups=None):
    """From each method's errors by seed."""
    findings = Findings(info())
    for method, by_seed, groups in ("rnc(l1)", rnc, None), ("l1", l1, l1_groups):
        for seed, errors in by_seed.items():
            own = np.arange(len(errors)) if groups is None else groups
            findings.by_key[Key("heads", method, "default", seed)] = scored(errors, own)
    return between(results(findings), RNC, L1)


def test_pairing_removes_what_both_methods_share():
    hard = np.random.default_rng(0).gamma(2, 10, 50)
    found = difference({s: hard + 5 * s for s in range(3)}, {s: hard + 5 * s + 0.1 for s in range(3)})
    assert (found.interval.low, found.interval.high, found.sign) == pytest.approx((-0.1, -0.1, -1))


def test_only_shared_seeds_are_compared():
    flat = np.ones(10)
    found = difference({0: 100 * flat, 1: 2 * flat, 2: 3 * flat}, {1: 4 * flat, 2: 7 * flat, 3: 50 * flat})
    assert (found.mean, found.seeds) == (-3, 2)
    expected = stats.ttest_rel([2, 3], [4, 7]).confidence_interval()
    assert (found.interval.low, found.interval.high) == pytest.approx(expected)
    assert difference({0: flat}, {1: flat}) is None


def test_the_test_set_counts_even_when_all_seeds_agree():
    rnc, l1 = np.random.default_rng(0).gamma(2, 1, (2, 30))
    found = difference(dict.fromkeys(range(3), rnc), dict.fromkeys(range(3), l1))
    expected = stats.ttest_rel(rnc, l1).confidence_interval()
    assert (found.interval.low, found.interval.high) == pytest.approx(expected)


def test_one_seed_shows_no_direction():
    found = difference({0: np.ones(10)}, {0: np.linspace(4, 5, 10)})
    assert found.interval.high < 0
    assert found.sign == 0


@pytest.mark.parametrize("groups", [np.arange(9), np.arange(10) // 2])
def test_different_test_sets_get_no_interval(groups):
    l1 = dict.fromkeys(range(3), np.full(len(groups), 4))
    found = difference(dict.fromkeys(range(3), np.ones(10)), l1, groups)
    assert (found.mean, found.interval, found.sign) == (-3, None, 0)


def test_a_mean_over_two_test_sets_gets_the_mean_of_their_deviations():
    findings, contrast, deviations = Findings(info()), {}, []
    for setting, size in (("a:probe", 30), ("b:probe", 12)):
        errors = np.random.default_rng(size).gamma(2, 1, (2, size))
        deviations.append(stats.sem(errors[0] - errors[1]))
        for method, weight, own in zip(("rnc(l1)", "l1"), (0.5, -0.5), errors, strict=True):
            contrast[Arm("transfer", "skyfinder", method, setting)] = weight
            findings.by_key[Key("transfer", method, setting, 0)] = scored(own, np.arange(size))
    found = measure(results(findings), contrast)
    assert found.interval.high - found.mean == pytest.approx(stats.t.ppf(0.975, 11) * np.mean(deviations))
