"""A stage's events, kept on disk until MLflow has them all."""

import fcntl
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO


def begin(home: Path) -> tuple[Path, BinaryIO]:
    """A new journal. It counts as abandoned once every process that has the open file is gone."""
    path = _folder(home) / f"{_destination()}-{uuid.uuid4().hex}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    file = (draft := path.with_suffix(".new")).open("ab", buffering=0)
    fcntl.flock(file, fcntl.LOCK_EX)
    draft.rename(path)
    return path, file


def abandoned(home: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Each such journal that was meant for today's MLflow store, held while it is yielded."""
    for path in sorted(_folder(home).glob(f"{_destination()}-*.jsonl")):
        with suppress(FileNotFoundError, BlockingIOError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.exists():
                yield path, file


def events(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for line in lines:
        try:
            event = json.loads(line)
        except ValueError:  # A kill or a full disk cut the line short.
            continue
        yield event


def attachments(journal: Path) -> Path:
    """For copies of the artifacts: by the time that a journal is sent, the originals may be newer."""
    return journal.parent.with_name("unsent-artifacts") / journal.stem


def remove(journal: Path) -> None:
    shutil.rmtree(attachments(journal), ignore_errors=True)
    journal.unlink(missing_ok=True)


def _folder(home: Path) -> Path:
    return home / "mlruns" / "unsent"


def _destination() -> str:
    """Hashed, since an address may hold a password."""
    return hashlib.sha256(os.environ.get("MLFLOW_TRACKING_URI", "").encode()).hexdigest()[:8]
