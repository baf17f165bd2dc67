import numpy as np
import pytest

from rnc.report.claims import CLAIMS
from rnc.report.verdicts import judge
from tests.report.made_up import everything, pair, results, runs


def claim(words):
    (found,) = (claim for claim in CLAIMS if words in claim.statement)
    return found


def outcome(words, findings, **options):
    return judge(results(findings, **options), claim(words), findings.info.dataset)


@pytest.mark.parametrize(("rnc", "verdict"), [(5, "reproduced"), (6, "inconclusive"), (7, "not reproduced")])
def test_the_verdict_follows_the_numbers(rnc, verdict):
    assert outcome("L1 regression", runs(pair(6, rnc))).verdict == verdict


def test_generated_data_gets_no_verdict_even_under_the_papers_protocol():
    found = outcome("L1 regression", runs(pair(6, 3), generated=True), paper=("skyfinder",))
    assert (found.verdict, found.difference.published) == ("no verdict", None)


@pytest.mark.parametrize(
    ("options", "reason"), [({"seeds": [4]}, "one seed"), ({"groups": np.zeros(30)}, "test groups")]
)
def test_what_cannot_vary_is_inconclusive_and_says_why(options, reason):
    found = outcome("L1 regression", runs(pair(6, 3), **options))
    assert found.verdict == "inconclusive"
    assert reason in found.remark


def test_a_claim_without_both_sides_has_no_outcome():
    assert outcome("L1 regression", runs({("heads", "l1", "default"): 6})) is None


def test_higher_is_better_for_order_and_lower_for_the_camera():
    findings = everything()
    order, camera = outcome("labels' order", findings), outcome("camera", findings)
    assert order.difference.mean > 0 > camera.difference.mean
    assert order.verdict == camera.verdict == "reproduced"


def test_a_lead_on_clean_inputs_is_not_robustness():
    levels = pair(6, 3, "corruption", "clean") | pair(7, 5, "corruption", "mean:1")
    found = outcome("Corruption", runs(levels | pair(8, 7, "corruption", "mean:2")))
    assert found.difference.mean == pytest.approx(1.5, abs=0.03)
    assert (found.verdict, found.remark) == ("not reproduced", "the paper used AgeDB")


def test_the_smallest_training_size_is_the_smallest_number():
    levels = pair(9, 6, "data_efficiency", "900") | pair(6, 7, "data_efficiency", "16000")
    assert outcome("little training data", runs(levels)).difference.mean == pytest.approx(-3, abs=0.03)


def test_a_mean_runs_over_the_complete_pairs_and_names_them():
    levels = {"mse": 8, "rnc(mse)": 5, "or": 6, "rnc(or)": 5, "dex": 50, "l1": 9, "rnc(l1)": 1}
    found = outcome("other heads", runs({("heads", m, "default"): level for m, level in levels.items()}))
    assert found.difference.mean == pytest.approx(-2, abs=0.03)
    assert found.remark == "MSE, OR"


def test_the_papers_own_numbers_point_in_each_claims_direction():
    checked = set()
    for dataset in "agedb", "imdb_wiki", "skyfinder":
        findings = everything(dataset, seeds=[0], units=20)
        # The paper stops at severity 4.
        findings.by_key = {key: run for key, run in findings.by_key.items() if key.setting != "mean:5"}
        found = results(findings, paper=(dataset,))
        for each in CLAIMS:
            if (judged := judge(found, each, dataset)) and judged.difference.published is not None:
                assert np.sign(judged.difference.published) == each.expected, each.statement
                checked.add(each)
    assert {each.study for each in set(CLAIMS) - checked} == {"ordinality", "zero_shot", "spurious"}
