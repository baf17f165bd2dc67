"""What reruns after a change, on a slice of the smoke profile."""

import json

import pytest

from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow

SLICE = (
    "run.datasets=[skyfinder] run.studies=[heads] run.setups.skyfinder.studies.heads=[l1] run.recipe.epochs=3"
)


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("slice"))
    workspace.make("repro", "PROFILE=smoke", f"SET={SLICE} loss.tau=2.0")
    workspace.commit()
    return workspace


@pytest.fixture
def workspace(reproduced):
    yield reproduced
    reproduced.run("git", "checkout", "HEAD", "--", ".")
    reproduced.run("dvc", "checkout", "--force")


def test_an_experiment_on_tau_retrains_only_rnc_and_shows_its_effect(workspace):
    output = workspace.run("dvc", "exp", "run", "--name", "colder", "-S", "loss.tau=1.0")
    assert stages_run(output) == {
        "plan@smoke",
        "pretrain@smoke-skyfinder-rnc-seed0",
        "heads@smoke-skyfinder-rnc-seed0-heads",
        "evaluate@smoke-skyfinder-scores",
        "report@smoke",
    }
    difference = json.loads(workspace.run("dvc", "metrics", "diff", "--json"))["results/smoke/metrics.json"]
    assert list(difference) == ["skyfinder (generated data).mae.rnc(l1)"]
    shown = workspace.run("dvc", "exp", "show", "--only-changed", "--md")
    assert all(word in shown for word in ("colder", "loss.tau", "rnc(l1)"))
    runs = [run for run in workspace.mlflow_runs()[1] if run.data.tags["dvc.experiment"] == "colder"]
    assert [run.data.params["objective.tau"] for run in runs if run.data.tags["stage"] == "train"] == ["1.0"]


def test_a_wrong_setting_stops_before_any_work(workspace):
    output = workspace.run("dvc", "exp", "run", "-S", "loss.tau=0", status=1)
    assert "loss.tau: It should be greater than 0" in output
    assert stages_run(output) == {"plan@smoke"}


@pytest.mark.parametrize(
    ("file", "groups"),
    [("rnc/report/page.html", {"plan", "report"}), ("rnc/objectives/supervised.py", {"plan", "baselines"})],
)
def test_an_edit_reruns_only_what_imports_it(workspace, file, groups):
    with (workspace.path / file).open("a") as source:
        source.write("\n")
    rerun = {stage.split("@")[0] for stage in stages_run(workspace.run("dvc", "repro"))}
    assert groups <= rerun <= groups | {"evaluate"}


def test_a_seed_added_side_by_side_retrains_nothing(workspace):
    output = workspace.make("repro", "JOBS=2", "SET=run.seeds=[0,1]")
    assert not [stage for stage in stages_run(output) if "seed0" in stage]
    assert set(workspace.results().seed) == {0, 1}
    assert stages_run(workspace.run("dvc", "repro")) == set()
