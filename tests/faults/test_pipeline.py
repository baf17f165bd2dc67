"""Faults under DVC, on a slice of the smoke profile."""

import os
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.settings import Run
from stages.job import Job
from tests.faults.processes import MARKS, fill_disk, finished, leftovers, paused
from tests.faults.toy import curve, logged, one_thread, statuses
from tests.pipeline.workspace import Workspace, stages_run
from tests.training.runs import QUIET

pytestmark = MARKS

SLICE = (
    "run.datasets=[skyfinder] run.studies=[heads] run.setups.skyfinder.studies.heads=[l1] run.recipe.epochs=3"
)
STAGE, RUN, JOB = (
    "pretrain@smoke-skyfinder-rnc-seed0",
    "skyfinder rnc-seed0",
    "train-skyfinder-rnc-seed0.json",
)
# An epoch has 6 steps.
IN_EPOCH_2 = {"job": JOB, "event": "step", "count": 8}
REPRO = ("dvc", "repro")


def move(workspace, name):
    workspace.path = workspace.path.rename(workspace.path.with_name(name))


@pytest.fixture(scope="module")
def ordeal(tmp_path_factory):
    """One `dvc repro` is killed, the repository moves, the disk fills under the next, and a third ends."""
    workspace = Workspace(tmp_path_factory.mktemp("ordeal") / "project")
    workspace.make("profile", "PROFILE=smoke", f"SET={SLICE}")
    workspace.commit()
    # Nothing that tells a tool that it is in a test, or in CI, where it might keep quiet of its own accord.
    user = {key: workspace.environment[key] for key in ("PATH", "HOME") if key in os.environ}
    user |= {"SHELL": shutil.which("bash"), "CUDA_VISIBLE_DEVICES": ""}
    user["ATTEMPTS"] = str(workspace.path.with_name("attempts"))

    with paused(REPRO, workspace.path, user, **IN_EPOCH_2) as killed:
        killed.process.kill()
        killed.finish()
    move(workspace, "moved here")
    with paused(REPRO, workspace.path, user, job=JOB, event="os.rename", pattern="origins/") as full:
        fill_disk(full.process, room=50_000)
    return SimpleNamespace(
        workspace=workspace, user=user, full=full, last=finished(REPRO, workspace.path, user)
    )


def assert_trained_as_if_unbroken(folder, experiment="workspace"):
    job, losses = Job.load(folder / "outputs/smoke/jobs" / JOB), []
    arguments = (
        Run.model_validate(job.settings["run"]),
        job.settings["rate"],
        Store(folder / job.path("store")),
    )
    with one_thread():
        unbroken = train_encoder(*arguments, curves=lambda v, n: losses.append((n, v["loss"])), **QUIET)
    weights = Model.load(folder / job.path("out")).state_dict()
    torch.testing.assert_close(weights, unbroken.model.state_dict(), rtol=0, atol=0)
    query = "select run_uuid from runs join tags using (run_uuid) where name = ? and key = ? and value = ?"
    ((run,),) = logged(folder, query, RUN, "dvc.experiment", experiment)
    assert curve(folder, run=run) == losses
    assert set(statuses(folder)) == {"FINISHED"}


def test_repro_goes_on_after_a_kill_a_move_and_a_full_disk(ordeal):
    assert "continuing after epoch 1 of 3" in ordeal.full.output
    assert "kept epoch 3" in ordeal.full.output and f"failed to reproduce '{STAGE}'" in ordeal.full.output
    assert f"{RUN}: continuing after epoch 3 of 3" in ordeal.last
    assert_trained_as_if_unbroken(ordeal.workspace.path)
    assert not leftovers(ordeal.workspace.path)


def test_a_truncated_store_and_lock_cost_no_training(ordeal):
    store = ordeal.workspace.path / "data/smoke/skyfinder/store.h5"
    store.write_bytes((content := store.read_bytes())[:100_000])
    (lock := ordeal.workspace.path / "dvc.lock").write_bytes(b"")
    assert "dvc.lock" in finished(REPRO, ordeal.workspace.path, ordeal.user, status=255)
    lock.unlink()
    output = finished(REPRO, ordeal.workspace.path, ordeal.user)
    assert {stage.partition("@")[0] for stage in stages_run(output)} <= {"plan", "report"}
    assert store.read_bytes() == content


def test_artifacts_follow_a_moved_repository(ordeal):
    workspace = ordeal.workspace
    move(workspace, "and here")
    finished(("python", "-m", "rnc.tracking.writer", "."), workspace.path, ordeal.user)
    client, runs = workspace.mlflow_runs()
    summary = next(run for run in runs if run.info.run_name == "summary")
    assert "report.html" in [file.path for file in client.list_artifacts(summary.info.run_id)]


def test_an_experiment_goes_on_from_its_own_checkpoint(ordeal):
    folder = ordeal.workspace.path
    ordeal.workspace.commit()
    command = ("dvc", "exp", "run", "--name", "colder", "-S", "loss.tau=1.0", STAGE)
    with paused(command, folder, ordeal.user, **IN_EPOCH_2) as running:
        running.signal_group(signal.SIGTERM)
    assert "continuing" not in running.output
    assert "continuing after epoch 1 of 3" in finished(command, folder, ordeal.user)
    assert_trained_as_if_unbroken(folder, "colder")


def test_nothing_calls_home(ordeal):
    lines = Path(ordeal.user["ATTEMPTS"]).read_text().splitlines()
    assert not [line for line in lines if not line.startswith("watched:")]
    for program in ("dvc repro", "rnc.tracking.writer", JOB, "evaluate-", "report.json"):
        assert any(program in line for line in lines)
