"""A folder of checkpoints for each unfinished job, which one process holds at a time."""

import json
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout

from rnc.checkpoints.identity import key
from rnc.errors import naming_a_full_disk
from rnc.files import in_use, remove_unless_in_use

KEPT_DAYS = 30
# Experiments that were interrupted side by side differ only in their identity, and each may be resumed.
KEPT_PER_TITLE = 8
_PARTS = "identity.json"


@contextmanager
def job_folder(home: Path, title: str, identity: Mapping[str, Any]) -> Iterator[Path]:
    """The folder that an interrupted job with this identity left in `home`, or else a new one.

    It is the caller's to remove. An equal job that runs meanwhile gets its own.
    """
    name = re.sub(r"[^\w=-]", "_", title)[:100]
    with ExitStack() as held:
        with naming_a_full_disk(home):
            if not (folder := _take_any(home.glob(f"{name}.{key(identity)}.*"), held)):
                parts = {part: key(value) for part, value in identity.items()}
                _explain_fresh_start(home, name, title, parts)
                for surplus in sorted(home.glob(f"{name}.*"), key=_idle_days)[KEPT_PER_TITLE:]:
                    remove_unless_in_use(surplus)
                folder = home / f"{name}.{key(identity)}.{uuid.uuid4().hex[:8]}"
                folder.mkdir(parents=True)
                held.enter_context(in_use(folder))
                (folder / _PARTS).write_text(json.dumps(parts), encoding="utf-8")
        for abandoned in (other for other in home.iterdir() if _idle_days(other) > KEPT_DAYS):
            remove_unless_in_use(abandoned)
        yield folder


def _take_any(folders: Iterator[Path], held: ExitStack) -> Path | None:
    for folder in sorted(folders):
        with suppress(Timeout, FileNotFoundError):
            held.enter_context(in_use(folder))
            return folder
    return None


def _explain_fresh_start(home: Path, name: str, title: str, parts: Mapping[str, str]) -> None:
    for folder in sorted(home.glob(f"{name}.*")):
        with suppress(OSError, ValueError):
            theirs = json.loads((folder / _PARTS).read_bytes())
            if changed := [part for part in parts if parts[part] != theirs.get(part)]:
                print(f"{title}: not continuing from {folder}, which differs in: {', '.join(changed)}")


def _idle_days(folder: Path) -> float:
    with suppress(FileNotFoundError):  # Another stage has just removed it.
        return (time.time() - folder.stat().st_mtime) / (24 * 3600)
    return 0
