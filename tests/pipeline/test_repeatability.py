"""Repeating, tracing and sharing a run, on a slice: RnC and L1 on a local folder of generated frames."""

import json
import shlex
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from rnc.datasets.skyfinder.miniature import generate
from rnc.store import Store
from tests.distributed.loopback import TORCHRUN, environment
from tests.pipeline.compare import differences
from tests.pipeline.coverage import recording, uncovered
from tests.pipeline.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow

SLICE = (
    "SET=run.datasets=[skyfinder] run.studies=[heads] run.setups.skyfinder.studies.heads=[l1] loss.tau=2.0 "
    "run.recipe.epochs=3 run.heads.epochs=4 run.generated_samples=null "
    "datasets.skyfinder.source='../my frames'"
)
PRETRAIN, SURVEY = "pretrain@smoke-skyfinder-rnc-seed0", "survey@smoke-skyfinder"
WEIGHTS = "outputs/smoke/models/skyfinder/rnc-seed0/weights.safetensors"
PROVENANCE = "results/smoke/provenance.json"


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    home = tmp_path_factory.mktemp("slice")
    (home / "my frames").mkdir()
    generate(home / "my frames", 300, seed=0)
    workspace = Workspace(home / "first")
    workspace.environment |= recording(tmp_path_factory.mktemp("records"))
    workspace.run("dvc", "remote", "add", "--default", "folder", str(home / "remote"))
    workspace.commit()
    workspace.first_commit = workspace.run("git", "rev-parse", "HEAD").strip()
    workspace.environment |= {"OMP_NUM_THREADS": "1", "RNC_LOADER_WORKERS": "1"}
    workspace.make("repro", "PROFILE=smoke", SLICE)
    workspace.uncovered = uncovered(workspace)
    workspace.commit()
    workspace.last_commit = workspace.run("git", "rev-parse", "HEAD").strip()
    return workspace


@pytest.fixture
def workspace(reproduced):
    yield reproduced
    if reproduced.run("git", "diff", reproduced.last_commit):
        reproduced.run("git", "reset", "--hard", reproduced.last_commit)
        reproduced.run("dvc", "checkout", "--force")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def stale(workspace):
    return {name.partition("@")[0] for name in json.loads(workspace.run("dvc", "status", "--json"))}


def test_side_by_side_in_another_folder_with_other_threads_and_workers_the_bytes_are_the_same(workspace):
    other = Workspace(workspace.path.with_name("another folder"))
    other.environment |= {"OMP_NUM_THREADS": "2", "RNC_LOADER_WORKERS": "3", "PYTHONHASHSEED": "7"}
    assert PRETRAIN in stages_run(other.make("repro", "JOBS=2", "PROFILE=smoke", SLICE))
    different, count = differences(workspace.path, other.path)
    assert (different, count > 40) == ([], True)
    assert stale(other) == {"survey"}
    (other.path / WEIGHTS).write_bytes(b"")
    assert differences(workspace.path, other.path)[0] == [WEIGHTS]


def test_the_graph_covers_all_that_each_stage_imported_and_read(workspace):
    assert workspace.uncovered == {}


def test_a_hidden_import_and_a_read_of_params_are_found_out(workspace):
    hidden = '__import__("rnc.heads.settings"); __import__("sympy", globals()); open("params.yaml").close()'
    edit(workspace.path / "stages/survey.py", "def run(", f"{hidden}\ndef run(")
    workspace.run("dvc", "repro", "survey")
    assert uncovered(workspace) == {
        "survey-skyfinder": {"rnc/heads/settings.py", "rnc/heads/__init__.py", "sympy", "params.yaml"}
    }


def test_a_wrong_setting_stops_before_any_work(workspace):
    output = workspace.run("dvc", "exp", "run", "-S", "loss.tau=0", status=1)
    assert "loss.tau: It should be greater than 0" in output
    assert stages_run(output) == {"plan@smoke"}


def test_a_commit_that_edits_the_report_retrains_nothing_and_models_keep_their_own_commit(workspace):
    edit(workspace.path / "rnc/report/page.html", "<h1>", "<h1>Edited ")
    workspace.commit()
    assert stages_run(workspace.run("dvc", "repro")) == {"plan@smoke", SURVEY, "report@smoke"}
    provenance = workspace.json(PROVENANCE)
    assert provenance["report"]["commit"] == workspace.run("git", "rev-parse", "HEAD").strip()
    assert provenance["report"]["uncommitted"] == []
    assert {stage["commit"] for stage in provenance["stages"].values()} == {workspace.first_commit}


def test_a_new_seed_dataset_and_method_leave_every_existing_network_as_it_is(workspace):
    existing = set(workspace.run("dvc", "stage", "list", "--name-only").split())
    more = "run.seeds=[0,1] run.datasets=[skyfinder,agedb] run.studies=[heads,methods]"
    workspace.make("profile", f"SET={more}")
    workspace.run("dvc", "repro", "plan")
    to_run = set(json.loads(workspace.run("dvc", "status", "--json")))
    assert to_run & existing == {SURVEY, "evaluate@smoke-skyfinder-scores", "report@smoke"}
    added = ("skyfinder-rnc-seed1", "agedb-rnc-seed0", "skyfinder-supcon-seed0")
    assert {f"pretrain@smoke-{name}" for name in added} < to_run


def test_dvc_notices_a_new_pin_and_an_edit_in_only_the_stages_that_use_them(workspace):
    edit(workspace.path / "requirements.txt", "\nJinja2==", "\nJinja2==1.")
    edit(workspace.path / "rnc/objectives/supervised.py", "class ", "\nclass ")
    assert "requirements.txt" in workspace.run("dvc", "status", "plan")
    assert "`make -B install`" in workspace.run("dvc", "repro", "plan")
    assert stale(workspace) == {"survey", "baselines", "evaluate", "report"}


def test_no_stage_runs_on_other_code_or_libraries_than_planned(workspace, tmp_path):
    (tmp_path / "scipy-99.dist-info").mkdir()
    (tmp_path / "scipy-99.dist-info/METADATA").write_text("Name: scipy\nVersion: 99\n")
    edit(workspace.path / "rnc/report/page.html", "<h1>", "<h1>Unplanned ")
    output = workspace.run("dvc", "repro", "-f", "-s", "report", status=1, PYTHONPATH=str(tmp_path))
    assert f"rnc/report/page.html, scipy ({version('scipy')} to 99) changed after `plan` ran" in output


def test_make_notices_a_library_that_was_installed_over_its_pin(workspace, tmp_path):
    (tmp_path / "torch-99.dist-info").mkdir()
    (tmp_path / "torch-99.dist-info/METADATA").write_text("Name: torch\nVersion: 99+cpu\n")
    assert "torch 99 (pinned " in workspace.make("profile", PYTHONPATH=str(tmp_path))
    assert stale(workspace) == {"survey", "pretrain", "baselines", "heads", "evaluate"}
    workspace.make("profile")
    assert stale(workspace) == {"survey"}


def test_a_pull_restores_models_and_results_that_trace_to_their_origin(workspace):
    workspace.run("dvc", "push")
    clone = Workspace(workspace.path.with_name("clone"), clone_of=workspace)
    clone.run("dvc", "pull")
    assert differences(workspace.path, clone.path)[0] == []
    assert stages_run(clone.run("dvc", "repro")) == {SURVEY}
    assert not (clone.path / "mlflow.db").exists()

    provenance = clone.json(PROVENANCE)
    assert {result["method"] for result in provenance["results"]} == set(clone.results().method)
    names = next(result["stages"] for result in provenance["results"] if result["method"] == "rnc(l1)")
    assert [name.partition("-")[0] for name in names] == ["prepare", "train", "heads", "evaluate"]
    training = provenance["stages"][names[1]]
    assert (training["commit"], training["uncommitted"]) == (workspace.first_commit, ["params.yaml"])
    assert training["data"]["data.hash"] == Store(clone.path / "data/smoke/skyfinder/store.h5").digest
    run = training["settings"]["run"]
    assert (run["task"]["seed"], run["objective"]["tau"], training["machine"]["threads"]) == (0, 2, 1)
    assert [training["packages"][name] for name in ("torch", "numpy")] == [version("torch"), version("numpy")]


def test_a_private_store_stays_home_and_is_prepared_again_without_training(workspace):
    remote = workspace.path.with_name("remote")
    shutil.rmtree(remote, ignore_errors=True)
    workspace.make("repro", "SET=datasets.skyfinder.push=false")
    workspace.commit()
    workspace.run("dvc", "push")
    assert not any(file.read_bytes().startswith(b"\x89HDF") for file in remote.rglob("*") if file.is_file())
    clone = Workspace(workspace.path.with_name("private clone"), clone_of=workspace)
    clone.run("dvc", "pull", "--allow-missing")
    assert (clone.path / WEIGHTS).read_bytes() == (workspace.path / WEIGHTS).read_bytes()
    assert clone.results().equals(workspace.results())
    assert "prepare_private@smoke-skyfinder" in stages_run(clone.run("dvc", "repro", PRETRAIN))
    assert not (clone.path / "mlflow.db").exists()


def test_dvc_runs_a_stage_under_the_launcher(workspace):
    variables = {key: environment()[key] for key in ("CUDA_VISIBLE_DEVICES", "GLOO_SOCKET_IFNAME")}
    launcher = shlex.join(TORCHRUN)
    workspace.run("dvc", "repro", "--force", "--single-item", PRETRAIN, RNC_LAUNCHER=launcher, **variables)
    assert workspace.json("outputs/smoke/origins/train-skyfinder-rnc-seed0.json")["machine"]["workers"] == 2


def test_queued_experiments_use_their_own_code_and_settings_and_log_to_one_store(workspace, tmp_path):
    names = workspace.path / "rnc/report/names.py"
    edit(names, '"SkyFinder"', '"Queued name"')
    workspace.run("dvc", "exp", "run", "--queue", "--name", "tau", "-S", "loss.tau=0.5,1,2")
    edit(names, '"Queued name"', '"Later name"')
    workspace.run("dvc", "exp", "run", "--run-all", "--jobs", "2")

    client, runs = workspace.mlflow_runs()
    for name, tau in {"tau-1": "0.5", "tau-2": "1.0", "tau-3": None}.items():
        own = {run.info.run_name: run for run in runs if run.data.tags["dvc.experiment"] == name}
        assert {run.info.status for run in own.values()} == {"FINISHED"}
        trained = [
            run.data.params["objective.tau"] for run in own.values() if run.data.tags["stage"] == "train"
        ]
        assert trained == ([tau] if tau else [])
        tags = own["summary"].data.tags
        assert tags["mlflow.source.git.commit"] == workspace.last_commit
        assert "rnc/report/names.py" in tags["git.uncommitted"]
        page = client.download_artifacts(own["summary"].info.run_id, "report.html", tmp_path)
        assert "Queued name" in Path(page).read_text()
    difference = json.loads(workspace.run("dvc", "metrics", "diff", "--json", "HEAD", "tau-2"))
    assert list(difference["results/smoke/metrics.json"]) == ["skyfinder.mae.rnc(l1)"]
    shown = workspace.run("dvc", "exp", "show", "--only-changed", "--md")
    assert all(word in shown for word in ("tau-1", "loss.tau", "rnc(l1)"))
