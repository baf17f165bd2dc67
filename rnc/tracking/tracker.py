"""Recording runs. Events go down a pipe to `rnc.tracking.writer`, which alone imports MLflow.

So training never waits for MLflow's import or its database, a killed run is still closed, and a store that
fails costs no work: the events stay in a journal, which a later stage sends.
"""

import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rnc.tracking import journal

WRITER = (sys.executable, "-m", "rnc.tracking.writer")


class Tracker:
    """Runs of one experiment, in turn. `home` holds mlflow.db, unless MLFLOW_TRACKING_URI is set."""

    def __init__(self, home: Path, experiment: str, tags: Mapping[str, str]) -> None:
        self._home, self._experiment, self._tags = home, experiment, tags
        self._journal, self._file = journal.begin(home)
        # In a session of its own, the writer outlives Ctrl-C for long enough to close the run.
        self._writer = subprocess.Popen(
            [*WRITER, home, self._journal],
            stdin=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            pass_fds=[self._file.fileno()],
        )

    @contextmanager
    def run(
        self, name: str, settings: Mapping[str, Any], tags: Mapping[str, str], identity: str = ""
    ) -> Iterator[None]:
        """An earlier run with the same `identity` is continued, and keeps the points that it has."""
        self._send(
            "start",
            experiment=self._experiment,
            name=name,
            params=flattened(settings),
            tags={**self._tags, **tags},
            identity=hashlib.sha256(identity.encode()).hexdigest()[:32] if identity else uuid.uuid4().hex,
        )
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
        copy = journal.attachments(self._journal) / path.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, copy)
        self._send("artifact", path=str(copy.relative_to(self._home)))

    def close(self) -> None:
        """Wait until everything is written."""
        if self._file.closed:
            return
        self._writer.communicate()
        written = self._file.tell()
        self._file.close()
        if self._writer.returncode and not written:
            journal.remove(self._journal)
        elif self._writer.returncode:
            resend = f"{shlex.join([*WRITER, str(self._home)])} < {shlex.quote(str(self._journal))}"
            print(
                "This stage's outputs are kept, and the next stage that reaches this MLflow store sends its "
                f"runs. To send them yourself:\n  {resend}",
                file=sys.stderr,
            )

    def _send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"kind": kind, "time": int(time.time() * 1000), **fields}).encode() + b"\n"
        with suppress(OSError):  # A full disk is reported by the output that it stops.
            self._file.write(line)
        assert self._writer.stdin
        with suppress(BrokenPipeError):  # The writer has said why it stopped.
            self._writer.stdin.write(line)


class Unrecorded(Tracker):
    """For the workers of a run that another worker records."""

    def __init__(self) -> None:
        self._experiment, self._tags = "", {}

    def artifact(self, path: Path) -> None: ...
    def close(self) -> None: ...
    def _send(self, kind: str, **fields: Any) -> None: ...


def flattened(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
