"""One training stage on a tiny generated store, in a folder of its own."""

import sqlite3
import sys
from contextlib import closing
from dataclasses import asdict

import torch
from threadpoolctl import threadpool_limits

from rnc.model import Model
from rnc.store import Store
from rnc.training.encoder import train_encoder
from stages.job import Job, write_json
from tests.distributed.loopback import environment
from tests.faults import processes
from tests.stores import signal_store
from tests.training.runs import QUIET

COMMAND = (sys.executable, "-m", "stages", "job.json")
RATE = 0.01
# In an epoch, with batches of 32.
STEPS = 2


class Toy:
    def __init__(self, folder, stage, run, variables=None, **settings):
        self.folder, self.settings, self.environment = folder, run, environment(**variables or {})
        signal_store(folder / "store.h5", n=110)
        settings = {"run": run.model_dump(mode="json"), "rate": RATE, **settings}
        job = Job(stage, "test", "toy", settings, {"store": "store.h5", "out": "out"}, {})
        write_json(folder / "job.json", asdict(job))

    @property
    def store(self):
        return Store(self.folder / "store.h5")

    def run(self, status=0):
        return processes.finished(COMMAND, self.folder, self.environment, status=status)

    def paused(self, **tripwire):
        return processes.paused(COMMAND, self.folder, self.environment, **tripwire)

    def checkpoints(self):
        return sorted(self.folder.glob("outputs/test/checkpoints/*/*.safetensors"))

    def last_saved_epoch(self):
        return int(self.checkpoints()[-1].name.split("-")[1])

    def assert_trained_as_if_unbroken(self):
        """The weights and the curve are those of the library's own loop, run here without checkpoints."""
        losses = []
        with one_thread():
            unbroken = train_encoder(
                self.settings, RATE, self.store, curves=lambda v, n: losses.append((n, v["loss"])), **QUIET
            )
        self.assert_holds(unbroken.model, {"loss": losses})

    def assert_holds(self, model, curves):
        weights = Model.load(self.folder / "out").state_dict()
        torch.testing.assert_close(weights, model.state_dict(), rtol=0, atol=0)
        assert statuses(self.folder) == ["FINISHED"]
        assert not logged(self.folder, "select value from tags where key = 'failure'")
        assert {key: curve(self.folder, key) for key in curves} == curves
        assert not processes.leftovers(self.folder)


def one_thread():
    """As in the stage's process."""
    torch.get_num_threads()  # Its first call sets OpenMP's number.
    return threadpool_limits(1)


def logged(folder, query, *values):
    """Rows of MLflow's database, or none while it does not exist."""
    if not (folder / "mlflow.db").exists():
        return []
    with closing(sqlite3.connect(folder / "mlflow.db", timeout=processes.TIMEOUT)) as database:
        return database.execute(query, values).fetchall()


def statuses(folder):
    return [status for (status,) in logged(folder, "select status from runs order by start_time")]


def curve(folder, key="loss", run="%"):
    query = "select step, value from metrics where key = ? and run_uuid like ?"
    return sorted(logged(folder, query, key, run))
