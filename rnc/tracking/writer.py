"""`python -m rnc.tracking.writer HOME [JOURNAL]` writes a Tracker's events from standard input to MLflow.

It also sends what earlier stages could not, which closes the runs that they left open.
JOURNAL is the file that holds the same events. It is removed once they are written.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from rnc.tracking import journal
from rnc.tracking.attempt import Attempt
from rnc.tracking.connection import Connection


def write(
    connection: Connection, home: Path, lines: Iterable[bytes], started: Callable[[], None] = lambda: None
) -> None:
    attempt, at = None, 0
    for event in journal.events(lines):
        kind, at = event.pop("kind"), event.pop("time")
        if kind == "start":
            attempt = Attempt(connection, at, **event)
            started()
        elif attempt and kind == "artifact":
            attempt.artifact(at, home / event["path"])
        elif attempt:
            getattr(attempt, kind)(at, **event)
            attempt = None if kind == "end" else attempt
    if attempt:
        attempt.end(at, "KILLED", "The stage's process ended before the run did.")


def main(home: Path, own_journal: Path | None = None) -> None:
    connection = Connection(home)

    @cache
    def catch_up() -> None:
        for path, lines in journal.abandoned(home):
            try:
                write(connection, home, lines)
                journal.remove(path)
            except Exception as error:
                print(f"MLflow could not record {path}. Delete it to stop trying: {error}", file=sys.stderr)

    # Not before a write has worked, or a dead store would be waited for once per journal.
    write(connection, home, sys.stdin.buffer, started=catch_up)
    if own_journal:
        journal.remove(own_journal)
    catch_up()


if __name__ == "__main__":
    # A scheduler signals every process of a job. This one ends with its input, and first closes the run.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        main(*(Path(argument).resolve() for argument in sys.argv[1:]))
    except Exception as error:
        store = (
            "MLFLOW_TRACKING_URI" if os.environ.get("MLFLOW_TRACKING_URI") else Path(sys.argv[1], "mlflow.db")
        )
        sys.exit(f"MLflow could not record this stage in {store}: {error}")
