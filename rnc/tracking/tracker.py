"""Recording runs. Events go down a pipe to `rnc.tracking.writer`, which alone imports MLflow.

So training never waits for MLflow's import or its database, a killed run is still closed, and a store that
fails costs no work: the events stay in a file, to be sent later.
"""

import json
import shlex
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

WRITER = (sys.executable, "-m", "rnc.tracking.writer")


class Tracker:
    """Runs of one experiment, in turn. `home` holds mlflow.db, unless MLFLOW_TRACKING_URI is set."""

    def __init__(self, home: Path, experiment: str, tags: Mapping[str, str]) -> None:
        self._experiment, self._tags, self._command = experiment, tags, [*WRITER, str(home)]
        self._unsent = home / "mlruns" / "unsent" / f"{uuid.uuid4().hex}.jsonl"
        self._unsent.parent.mkdir(parents=True, exist_ok=True)
        # In a session of its own, the writer outlives Ctrl-C for long enough to close the run.
        self._writer = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True
        )

    @contextmanager
    def run(self, name: str, settings: Mapping[str, Any], tags: Mapping[str, str]) -> Iterator[None]:
        tags = {**self._tags, **tags}
        self._send("start", experiment=self._experiment, name=name, params=flattened(settings), tags=tags)
        try:
            yield
        except BaseException as error:
            status = "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED"
            self._send("end", status=status, failure=str(error))
            raise
        self._send("end", status="FINISHED", failure="")

    def metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        self._send("metrics", values=values, step=step)

    def tags(self, values: Mapping[str, str]) -> None:
        self._send("tags", values=values)

    def artifact(self, path: Path) -> None:
        self._send("artifact", path=str(path.resolve()))

    def close(self) -> None:
        """Wait until everything is written."""
        self._writer.communicate()
        if self._writer.returncode == 0:
            self._unsent.unlink(missing_ok=True)
        elif self._unsent.exists():
            resend = f"{shlex.join(self._command)} < {shlex.quote(str(self._unsent))}"
            print(
                f"This stage's outputs are kept. To send its runs to MLflow later:\n  {resend}",
                file=sys.stderr,
            )

    def _send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"kind": kind, "time": int(time.time() * 1000), **fields}).encode() + b"\n"
        with self._unsent.open("ab") as file:
            file.write(line)
        assert self._writer.stdin
        with suppress(BrokenPipeError):  # The writer has said why it stopped.
            self._writer.stdin.write(line)


class Unrecorded(Tracker):
    """For the workers of a run that another worker records."""

    def __init__(self) -> None:
        self._experiment, self._tags = "", {}

    def close(self) -> None: ...
    def _send(self, kind: str, **fields: Any) -> None: ...


def flattened(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
