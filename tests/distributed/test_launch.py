"""Stages under RNC_LAUNCHER, started as DVC starts them."""

import json
import shlex
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import asdict

import psutil
import pytest
import torch

from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from rnc.training.search import search_rates
from rnc.training.settings import Search
from stages.graph.code import code_checksums
from stages.job import Job, write_json
from tests.distributed.loopback import TIMEOUT, TORCHRUN, environment
from tests.stores import signal_store
from tests.training.runs import QUIET, heads_run, no_curves, run

LAUNCHER = shlex.join(TORCHRUN)


def start(folder, stage, training, variables=None, **settings):
    signal_store(folder / "store.h5", n=60)
    settings["run"] = training.model_dump(mode="json")
    job = Job(stage, "test", "toy", settings, {"store": "store.h5", "out": "out"}, {})
    write_json(folder / "job.json", asdict(job))
    return subprocess.Popen(
        [sys.executable, "-m", "stages", "job.json"],
        cwd=folder,
        env=environment(**variables or {"RNC_LAUNCHER": LAUNCHER}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        return process.communicate(timeout=TIMEOUT)
    finally:
        process.terminate()


def logged(folder, query):
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        return [row[0] for row in database.execute(query)]


@pytest.mark.slow
def test_one_worker_writes_and_logs_the_model_that_one_process_trains(tmp_path):
    settings = run(2, name="rnc")
    out, err = finish(process := start(tmp_path, "train", settings, rate=0.001))
    assert process.returncode == 0, err
    assert out.count("kept epoch") == 1
    assert logged(tmp_path, "select status from runs") == ["FINISHED"]
    assert logged(tmp_path, "select value from tags where key = 'workers'") == ["2"]
    assert logged(tmp_path, "select step from metrics where key = 'loss' order by step") == [1, 2]

    alone = train_encoder(settings, 0.001, Store(tmp_path / "store.h5"), curves=no_curves, **QUIET)
    torch.testing.assert_close(Model.load(tmp_path / "out").state_dict(), alone.model.state_dict())
    kept = logged(tmp_path, "select value from metrics where key = 'kept_val_error'")
    assert kept == pytest.approx([alone.val_error], rel=1e-3)


@pytest.mark.slow
def test_a_search_goes_on_after_a_rate_diverges_and_finds_what_one_process_does(tmp_path):
    settings, search, heads = run(name="rnc"), Search(rates=(1e30, 0.001), epochs=2), heads_run().recipe
    process = start(tmp_path, "search", settings, search=search.model_dump(), heads=heads.model_dump())
    out, err = finish(process)
    assert process.returncode == 0, err
    assert out.count("toy: rate 0.001") == 1
    assert logged(tmp_path, "select status from runs") == ["FINISHED"]

    errors, _ = search_rates(settings, search, heads, Store(tmp_path / "store.h5"), **QUIET)
    trials = json.loads((tmp_path / "out").read_text())["trials"]
    assert [trials["rate 0.001"]] == pytest.approx(list(errors.values()), rel=1e-3)
    assert "Training" in trials["rate 1e+30"]


@pytest.mark.slow
def test_a_dead_worker_ends_the_run(tmp_path):
    process = start(tmp_path, "train", run(10**6, name="rnc"), rate=0.001)
    try:
        deadline = time.monotonic() + TIMEOUT
        while not any('"loss"' in file.read_text() for file in tmp_path.glob("mlruns/unsent/*")):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        workers = {child.environ()["RANK"]: child for child in psutil.Process(process.pid).children()}
        workers["1"].kill()
        process.communicate(timeout=TIMEOUT / 2)
    finally:
        process.terminate()
    assert process.returncode != 0
    assert not workers["0"].is_running()
    assert not (tmp_path / "out").exists()
    assert logged(tmp_path, "select status from runs") in (["FAILED"], ["KILLED"])


@pytest.mark.parametrize(
    ("stage", "variables", "message"),
    [
        ("train", {"RNC_LAUNCHER": "--nproc-per-node 2"}, "must be a command that runs torchrun"),
        ("train", {"RNC_LAUNCHER": "./absent/torchrun"}, "cannot be run"),
        ("train", {"RNC_LAUNCHER": "torchrun 'unclosed"}, "cannot be split"),
        ("heads", {"TORCHELASTIC_RUN_ID": "none", "RANK": "0"}, "Run heads without it"),
    ],
)
def test_a_launch_that_cannot_work_is_refused(tmp_path, stage, variables, message):
    _, err = finish(process := start(tmp_path, stage, run(name="rnc"), variables))
    assert process.returncode == 1
    assert message in err and "Traceback" not in err


def test_a_change_to_distribution_reruns_training():
    files = {"rnc/distributed/workers.py", "rnc/distributed/batch_norm.py"}
    assert files <= code_checksums(["stages.train"]).keys()
