import statistics

import pytest

from rnc.errors import UserError
from rnc.evaluation.findings import Finding, Findings, Key
from rnc.report.results import Arm
from tests.report.made_up import everything, info, pair, results, runs

L1 = Arm("heads", "skyfinder", "l1")


def with_metrics(*by_seed):
    return Findings(info(), {Key("heads", "l1", "default", s): Finding(m) for s, m in enumerate(by_seed)})


def test_a_score_is_the_mean_and_sample_sd_of_defined_values():
    found = results(with_metrics({"mae": 1, "r2": 0.5}, {"mae": 2, "r2": float("nan")}, {"mae": 6}))
    error, r2 = found.score(L1), found.score(L1, "r2")
    assert (error.mean, error.sd, error.seeds) == pytest.approx((3, statistics.stdev([1, 2, 6]), 3))
    assert (r2.mean, r2.sd, r2.seeds) == (0.5, None, 1)


@pytest.mark.parametrize(("error", "decimals"), [(614.0, 2), (0.61, 2), (0.00061, 5), (0.0, 2)])
def test_small_errors_keep_two_digits(error, decimals):
    assert results(with_metrics({"mae": error})).score(L1).decimals == decimals


def test_published_numbers_need_the_papers_dataset_protocol_and_setting():
    real, generated = everything("agedb", seeds=[0]), everything("agedb", seeds=[0], generated=True)
    paper, l1 = results(real, paper=("agedb",)), Arm("heads", "agedb", "l1")
    assert paper.score(l1).published == 6.63
    assert results(real, paper=("tuab",)).score(l1).published is None
    assert results(generated, paper=("agedb",)).score(l1).published is None
    assert paper.score(Arm("ablation", "agedb", "rnc(l1)", "positives=0.25"), "r2").published == 0.828
    assert paper.score(Arm("ablation", "agedb", "rnc(l1)", "tau=0.5")).published is None


def test_a_mean_over_fewer_corruptions_is_not_the_papers():
    findings, arm = everything("agedb", seeds=[0]), Arm("corruption", "agedb", "l1", "mean:4")
    assert results(findings, paper=("agedb",)).score(arm).published == 11.75
    findings.by_key = {key: run for key, run in findings.by_key.items() if "fog" not in key.setting}
    assert results(findings, paper=("agedb",)).score(arm).published is None


def test_findings_that_contradict_each_other_are_refused():
    with pytest.raises(UserError, match="seed 0 twice"):
        results(runs(pair(6, 5)), runs(pair(6, 4)))
    with pytest.raises(UserError, match="mix generated and real"):
        results(runs(pair(6, 5), seeds=[0]), runs(pair(6, 5), seeds=[1], generated=True))
