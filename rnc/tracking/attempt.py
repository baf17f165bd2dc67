"""One process's part in an MLflow run. A job that is interrupted and resumed makes several, in one run.

Events may arrive twice, or late. So a point is logged once, and only the latest attempt may write.
"""

import re
import time
import uuid
from pathlib import Path
from typing import Any

from rnc.tracking.connection import Connection

_IDENTITY, _LATEST = "job.identity", "job.latest_start"
# Each write is a transaction, so points that come faster than this are written together.
_SECONDS_BETWEEN_WRITES = 2


class Attempt:
    """Its constructor and its methods are the Tracker's events. `at` is in milliseconds."""

    def __init__(
        self,
        connection: Connection,
        at: int,
        experiment: str,
        name: str,
        params: dict[str, Any],
        tags: dict[str, str],
        identity: str = "",
    ) -> None:
        from mlflow.entities import Param

        self._client, self._lock, self._began = connection.client, connection.lock, at
        self._points: list[Any] = []
        self._logged: set[tuple[str, int]] = set()
        self._written = 0.0
        tags = tags | {_IDENTITY: identity or uuid.uuid4().hex, _LATEST: str(at)}
        with self._lock:
            number = connection.experiment(experiment)
            found = self._client.search_runs([number], f"tags.`{_IDENTITY}` = '{tags[_IDENTITY]}'")
            self._id = (found[0] if found else self._client.create_run(number, at, tags, name)).info.run_id
            if not self._is_latest():
                return
            if found:
                self._reopen(found[0], tags)
            self._client.log_batch(self._id, params=[Param(_key(k), str(v)) for k, v in params.items()])

    def metrics(self, at: int, values: dict[str, float], step: int) -> None:
        from mlflow.entities import Metric

        new = {_key(key): value for key, value in values.items() if (_key(key), step) not in self._logged}
        self._points += [Metric(key, value, at, step) for key, value in new.items()]
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self._flush()

    def tags(self, at: int, values: dict[str, str]) -> None:
        from mlflow.entities import RunTag

        self._client.log_batch(self._id, tags=[RunTag(key, str(value)) for key, value in values.items()])

    def artifact(self, at: int, path: Path) -> None:
        if path.exists():  # Otherwise an earlier sending has moved it to the run.
            self._client.log_artifact(self._id, str(path))

    def end(self, at: int, status: str, failure: str) -> None:
        with self._lock:
            self._flush()
            if self._is_latest():
                if failure:
                    self._client.set_tag(self._id, "failure", failure)
                self._client.set_terminated(self._id, status, at)

    def _reopen(self, run: Any, tags: dict[str, str]) -> None:
        self.tags(self._began, tags)
        self._client.update_run(self._id, "RUNNING")
        if "failure" in run.data.tags:
            self._client.delete_tag(self._id, "failure")
        for key in run.data.metrics:
            self._logged |= {(key, point.step) for point in self._client.get_metric_history(self._id, key)}

    def _flush(self) -> None:
        with self._lock:
            if self._points and self._is_latest():
                self._client.log_batch(self._id, metrics=self._points)
        self._points, self._written = [], time.monotonic()

    def _is_latest(self) -> bool:
        return int(self._client.get_run(self._id).data.tags[_LATEST]) <= self._began


def _key(name: str) -> str:
    """`rnc(l1)` as `rnc_l1`: MLflow allows few characters in a key."""
    return re.sub(r"[^\w./ -]", "_", name.replace(")", ""))
