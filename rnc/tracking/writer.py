"""`python -m rnc.tracking.writer HOME` writes a Tracker's events from standard input to MLflow."""

import gc
import json
import os
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

if TYPE_CHECKING:
    from mlflow import MlflowClient

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own default retries a dead server for minutes, in every stage.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
}
# Without it, the UI opens on its pages for language models.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
# Each write is a transaction, so points that come faster than this are written together.
_SECONDS_BETWEEN_WRITES = 2


class Writer:
    def __init__(self, home: Path) -> None:
        self.home, self.server = home, os.environ.get("MLFLOW_TRACKING_URI")
        # Stages that create the database or an experiment at the same moment crash each other.
        self.lock = FileLock(home / "mlruns" / ".lock")
        self.client = self._connect()
        self.run_id, self.written = "", 0.0
        self.points: list[Any] = []

    def _connect(self) -> "MlflowClient":
        gc.disable()  # Collecting during the import doubles its time.
        from mlflow import MlflowClient

        with self.lock:
            client = MlflowClient(self.server or f"sqlite:///{self.home / 'mlflow.db'}")
        gc.freeze()
        gc.enable()
        return client

    def start(
        self, time: int, experiment: str, name: str, params: dict[str, Any], tags: dict[str, str]
    ) -> None:
        from mlflow.entities import Param

        with self.lock:
            found = self.client.get_experiment_by_name(experiment)
            if found and found.lifecycle_stage != "active":
                self.client.restore_experiment(found.experiment_id)
            artifacts = None if self.server else (self.home / "mlruns" / "artifacts").as_uri()
            number = (
                found.experiment_id if found else self.client.create_experiment(experiment, artifacts, _KIND)
            )
        self.run_id = self.client.create_run(number, time, tags, name).info.run_id
        self.client.log_batch(self.run_id, params=[Param(_key(k), str(v)) for k, v in params.items()])

    def metrics(self, time: int, values: dict[str, float], step: int) -> None:
        from mlflow.entities import Metric

        self.points += [Metric(_key(key), value, time, step) for key, value in values.items()]

    def tags(self, time: int, values: dict[str, str]) -> None:
        for key, value in values.items():
            self.client.set_tag(self.run_id, key, value)

    def artifact(self, time: int, path: str) -> None:
        self.client.log_artifact(self.run_id, path)

    def end(self, time: int | None, status: str, failure: str) -> None:
        self.flush()
        if failure:
            self.client.set_tag(self.run_id, "failure", failure)
        self.client.set_terminated(self.run_id, status, time)
        self.run_id = ""

    def flush(self) -> None:
        if self.points:
            self.client.log_batch(self.run_id, metrics=self.points)
        self.points, self.written = [], time.monotonic()

    def write(self, lines: Iterable[str]) -> None:
        for line in lines:
            event = json.loads(line)
            getattr(self, event.pop("kind"))(**event)
            if time.monotonic() - self.written > _SECONDS_BETWEEN_WRITES:
                self.flush()
        if self.run_id:
            self.end(None, "KILLED", "The stage's process ended before the run did.")


def _key(name: str) -> str:
    """`rnc(l1)` as `rnc_l1`: MLflow allows few characters in a key."""
    return re.sub(r"[^\w./ -]", "_", name.replace(")", ""))


if __name__ == "__main__":
    os.environ.update(_ENVIRONMENT | dict(os.environ))
    try:
        Writer(Path(sys.argv[1]).resolve()).write(sys.stdin)
    except Exception as error:
        sys.exit(f"MLflow could not record this stage: {error}")
