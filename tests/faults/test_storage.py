"""A training stage whose disk, checkpoint, store or MLflow store fails."""

import socket
import sqlite3
from contextlib import closing

import pytest

from rnc.model import Model
from rnc.tracking.tracker import Tracker
from tests.faults.processes import MARKS, fill_disk
from tests.faults.toy import STEPS, Toy, statuses
from tests.training.runs import run

pytestmark = MARKS


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path, "train", run(3, name="supervised", head="l1"))


def test_a_full_disk_loses_neither_the_last_checkpoint_nor_the_finished_training(toy):
    with toy.paused(event="step", count=STEPS + 1) as running:
        fill_disk(running.stage, room=10_000)
    assert running.finish() == 1 and "Traceback" not in running.output
    assert ".safetensors: File too large. Free some space" in running.output

    with toy.paused(event="open", pattern=r"out/model\.json") as running:
        fill_disk(running.stage, room=10_000)
    assert running.finish() == 1 and "Traceback" not in running.output
    assert "continuing after epoch 1 of 3" in running.output
    assert "Could not write out: File too large" in running.output
    assert statuses(toy.folder) == ["FAILED"] and not (toy.folder / "out").exists()

    assert "continuing after epoch 3 of 3" in toy.run()
    toy.assert_trained_as_if_unbroken()


def test_a_truncated_store_is_refused_and_a_truncated_checkpoint_passed_over(toy):
    with toy.paused(event="os.rename", pattern=r"partial/out'") as running:
        running.stage.kill()
    (spare, newest), store = toy.checkpoints(), toy.folder / "store.h5"
    newest.write_bytes(newest.read_bytes()[:-1])
    store.write_bytes((content := store.read_bytes())[:-1])
    output = toy.run(status=1)
    assert "store.h5 is not a readable sample store" in output and "Traceback" not in output

    store.write_bytes(content)
    output = toy.run()
    assert f"{newest} is damaged or cut short" in output
    assert f"continuing after epoch {int(spare.name.split('-')[1])} of 3" in output
    toy.assert_trained_as_if_unbroken()


def test_a_locked_mlflow_store_gets_the_run_from_a_later_stage(toy):
    with closing(Tracker(toy.folder, "test", {})):
        pass
    with closing(sqlite3.connect(toy.folder / "mlflow.db")) as browser:
        browser.execute("BEGIN EXCLUSIVE")
        output = toy.run()
    assert "mlflow.db: database is locked" in output and statuses(toy.folder) == []
    with closing(Tracker(toy.folder, "test", {})):
        pass
    toy.assert_trained_as_if_unbroken()


def test_an_unreachable_mlflow_server_does_not_stop_a_stage(toy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        toy.environment |= {"MLFLOW_TRACKING_URI": address, "no_proxy": "127.0.0.1"}
        output = toy.run()
    assert "in MLFLOW_TRACKING_URI" in output and "Connection refused" in output
    assert list(Model.load(toy.folder / "out").heads) == ["l1"]
    (journal,) = toy.folder.glob("mlruns/unsent/*")
    assert str(journal) in output and "FINISHED" in journal.read_text()
