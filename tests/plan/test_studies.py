from typing import get_args

import pytest

from rnc.datasets.settings import built_in_datasets
from rnc.evaluation.entries import Entry, Study
from rnc.plan.networks import methods
from rnc.training.settings import HeadsRun, Run


def networks(layout):
    return {stage.subject: stage for stage in layout.stages() if stage.module in ("search", "train", "heads")}


@pytest.mark.parametrize("profile", ["smoke", "sample", "paper"])
def test_every_stage_has_valid_settings_and_inputs_that_another_writes(layout_of, profile):
    layout = layout_of(profile)
    stages = list(layout.stages())
    outputs = [stage.paths["out"] for stage in stages]
    assert len(set(outputs)) == len(outputs)
    for stage in stages:
        assert {stage.paths[key] for key in ("store", "start", "rate") if key in stage.paths} <= set(outputs)
        if "run" in stage.settings:
            (HeadsRun if stage.module == "heads" else Run).model_validate(stage.settings["run"])
        for entry in map(Entry.model_validate, stage.settings.get("entries", [])):
            assert entry.model is None or f"{stage.paths['models']}/{entry.model}" in outputs
    assert {entry.study for rows in layout.plan.entries.values() for entry in rows} == set(get_args(Study))


def test_smoke_has_every_dataset_and_method(layout_of):
    layout = layout_of("smoke")
    assert sorted(layout.plan.entries) == built_in_datasets()
    assert {network.family.split("-")[0] for network in layout.plan.trained} == set(methods())


def test_paper_searches_every_rate_alike_for_five_seeds(layout_of):
    layout = layout_of("paper")
    searches = [stage for stage in layout.stages() if stage.module == "search"]
    assert len(layout.plan.trained) == 5 * len(searches)
    assert len({(*s.settings["search"]["rates"], s.settings["search"]["epochs"]) for s in searches}) == 1
    weighted = {stage.subject[1] for stage in searches if stage.settings["search"]["weights"]}
    assert weighted == {"ranksim", "ordinal_entropy", "rnc_regulariser"}


def test_shared_runs_are_trained_once(layout_of):
    layout = layout_of("paper")
    distinct = {(n.dataset, n.run.model_dump_json(), n.start and n.start.name) for n in layout.plan.trained}
    assert len(distinct) == len(layout.plan.trained)


def test_one_setting_selects_datasets_and_one_selects_studies(layout_of):
    layout = layout_of("paper", "run.datasets=[agedb,tuab]", "run.studies=[heads,transfer]")
    assert {stage.subject[0] for stage in layout.stages() if stage.subject} == {"agedb", "tuab"}
    assert len(layout.plan.trained) == 2 * 8 * 5


def test_tau_changes_the_runs_with_the_rnc_loss_except_its_own_ablation(layout_of):
    before, after = networks(layout_of("smoke", "loss.tau=2")), networks(layout_of("smoke", "loss.tau=1"))
    changed = {key for key in before if before[key] != after[key]}
    assert changed == {
        key
        for key in before
        if key[1].startswith("rnc") and not key[1].endswith("heads") and "tau" not in key[1]
    }


def test_more_seeds_datasets_and_methods_change_no_run(layout_of):
    fewer = ("run.seeds=[0]", "run.datasets=[agedb]", "run.setups.agedb.studies.methods=[simclr]")
    before, after = networks(layout_of("paper", *fewer)), networks(layout_of("paper"))
    assert len(before) < len(after)
    assert before == {key: after[key] for key in before}


def test_a_cleaning_setting_downloads_nothing_again(layout_of):
    before = list(layout_of("paper", "run.datasets=[tuab]").stages())
    after = layout_of("paper", "run.datasets=[tuab]", "datasets.tuab.high_hz=40").stages()
    assert [stage.module for stage in after if stage not in before] == ["prepare", "report"]


def test_smoke_reads_only_what_was_generated(layout_of):
    before = list(layout_of("smoke").stages())
    assert list(layout_of("smoke", "datasets.skyfinder.source=elsewhere").stages()) == before
