import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest
from mlflow import MlflowClient

from rnc.tracking.tracker import Tracker

pytestmark = pytest.mark.slow


def runs(home):
    client = MlflowClient(f"sqlite:///{home}/mlflow.db")
    found = client.search_runs([client.get_experiment_by_name("trial").experiment_id])
    return client, {run.info.run_name: run for run in found}


def test_stages_that_start_together_record_finished_and_failed_runs(tmp_path):
    (tmp_path / "table.md").write_text("a table")
    with (
        closing(Tracker(tmp_path, "trial", {"a": "1"})) as one,
        closing(Tracker(tmp_path, "trial", {})) as two,
    ):
        with one.run("good", {"recipe": {"epochs": 2}}, {"b": "2"}):
            one.metrics({"rnc(l1)": 3.0}, 1)
            one.metrics({"rnc(l1)": 2.0}, 2)
            one.artifact(tmp_path / "table.md")
        with pytest.raises(ValueError, match="diverged"), two.run("bad", {}, {}):
            raise ValueError("it diverged")
    client, found = runs(tmp_path)
    good, bad = found["good"], found["bad"]
    assert (good.info.status, good.data.params) == ("FINISHED", {"recipe.epochs": "2"})
    assert {"a": "1", "b": "2"}.items() <= good.data.tags.items()
    assert [(m.step, m.value) for m in client.get_metric_history(good.info.run_id, "rnc_l1")] == [
        (1, 3),
        (2, 2),
    ]
    assert [artifact.path for artifact in client.list_artifacts(good.info.run_id)] == ["table.md"]
    assert (bad.info.status, bad.data.tags["failure"]) == ("FAILED", "it diverged")
    assert not list((tmp_path / "mlruns/unsent").iterdir())


def test_a_killed_stage_leaves_no_run_running(tmp_path):
    program = (
        "import os, sys, pathlib; from rnc.tracking.tracker import Tracker\n"
        "tracker = Tracker(pathlib.Path(sys.argv[1]), 'trial', {})\n"
        "with tracker.run('cut', {}, {}): tracker.metrics({'loss': 1.0}, 1); os.kill(os.getpid(), 9)"
    )
    # The writer shares the captured output, so this also waits for it.
    assert (
        subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True).returncode
        == -signal.SIGKILL
    )
    run = runs(tmp_path)[1]["cut"]
    assert (run.info.status, run.data.metrics) == ("KILLED", {"loss": 1})


def test_an_unreachable_server_loses_nothing(tmp_path, monkeypatch, capfd):
    with socket.socket() as deaf, monkeypatch.context() as patch:
        deaf.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with closing(Tracker(tmp_path, "trial", {})) as tracker, tracker.run("kept", {}, {}):
            tracker.metrics({"loss": 1.0})
    message = capfd.readouterr().err
    assert "Connection refused" in message
    subprocess.run(message.splitlines()[-1], shell=True, check=True)
    assert runs(tmp_path)[1]["kept"].data.metrics == {"loss": 1}
