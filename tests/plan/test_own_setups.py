"""`make profile` on a user's own file. The data is generated."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnc.errors import UserError
from stages.graph.activate import activate
from stages.graph.files import PARAMS, checked_layout, load_yaml

pytestmark = pytest.mark.slow

BLOCK = "datasets.mine={source: mine.csv, target: y}"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[2] / PARAMS, tmp_path)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["x", "y"]).to_csv("mine.csv")


def test_a_table_gets_the_studies_that_apply_and_searched_rates():
    activate("sample", [BLOCK, "run.datasets=[mine]", "run.seeds=[0]"])
    plan = checked_layout(load_yaml(PARAMS)).plan
    studies = {"heads", "methods", "controls", "ordinality", "data_efficiency", "zero_shot", "ablation"}
    assert {entry.study for entry in plan.entries["mine"]} == studies
    assert {(network.run.task.encoder, network.rate) for network in plan.trained} == {("table_mlp", None)}


def test_a_rate_that_is_set_in_the_own_profile_is_used_and_the_others_are_searched():
    activate("own", [BLOCK, "run.rates.rnc=0.25", "run.studies=[heads]"])
    rates = {network.family: network.rate for network in checked_layout(load_yaml(PARAMS)).plan.trained}
    assert (rates["rnc"], rates["l1"]) == (0.25, None)


@pytest.mark.parametrize(
    ("profile", "overrides", "message"),
    [
        ("own", [], "add a block with `source` and `target`"),
        ("own", ["datasets.mine.source=mine.csv"], "needs a `target`"),
        ("own", [BLOCK, "run.setups.mine.studies.corruption=[l1]"], "do not apply to tables"),
        ("smoke", [BLOCK, "run.datasets=[mine]"], "use PROFILE=own"),
    ],
)
def test_what_cannot_run_is_refused(profile, overrides, message):
    with pytest.raises(UserError, match=message):
        activate(profile, overrides)
