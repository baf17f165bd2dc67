"""Opening the MLflow store: the server in MLFLOW_TRACKING_URI, or else mlflow.db."""

import gc
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from rnc.files import whole

_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own defaults wait for a dead server for minutes, in every stage.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
}
# Without it, the UI opens on its pages for language models.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
_ARTIFACTS = "/mlruns/artifacts"
_SECONDS_FOR_LOCK, _SECONDS_FOR_DATABASE = 600, 20


class Connection:
    def __init__(self, home: Path) -> None:
        os.environ.update(_ENVIRONMENT | dict(os.environ))
        gc.disable()  # Collecting during the import doubles its time.
        from mlflow import MlflowClient

        # Stages that create the database, an experiment or one run at the same moment crash each other.
        self.lock = FileLock(home / "mlruns" / ".lock", timeout=_SECONDS_FOR_LOCK)
        server, database = os.environ.get("MLFLOW_TRACKING_URI"), home / "mlflow.db"
        self._artifacts = None if server else home.as_uri() + _ARTIFACTS
        with self.lock:
            if self._artifacts and database.exists():
                _follow_move(database, self._artifacts)
            elif self._artifacts:
                # MLflow cannot open a database whose creation was cut short.
                with whole(database) as draft:
                    MlflowClient(f"sqlite:///{draft}")
            self.client = MlflowClient(server or f"sqlite:///{database}")
        gc.freeze()
        gc.enable()

    def experiment(self, name: str) -> str:
        """Its id. It is created or restored if need be."""
        with self.lock:
            if not (found := self.client.get_experiment_by_name(name)):
                return self.client.create_experiment(name, self._artifacts, _KIND)
            if found.lifecycle_stage != "active":
                self.client.restore_experiment(found.experiment_id)
            return found.experiment_id


def _follow_move(database: Path, artifacts: str) -> None:
    """MLflow stores absolute paths and has no call to change them. Point them to where the folder is now."""
    with closing(sqlite3.connect(database, timeout=_SECONDS_FOR_DATABASE)) as sql, sql:
        if not sql.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone():
            return
        query = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for old in {row[0] for row in sql.execute(query, [f"file:%{_ARTIFACTS}"])} - {artifacts}:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                sql.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old) = 1",
                    {"old": old, "new": artifacts},
                )
