"""Outputs that appear whole or not at all, also after a kill or a power cut."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from rnc.errors import naming_a_full_disk


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path at which to write a file or folder; on success it replaces `path`.

    What a killed writer of `path` left behind is removed first. Raises UserError if the disk is full.
    """
    with naming_a_full_disk(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        for left in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
            remove_unless_in_use(left)
        with (
            tempfile.TemporaryDirectory(".partial", f".{path.name}.", path.parent) as scratch,
            in_use(Path(scratch)),
        ):
            draft = Path(scratch, path.name)
            yield draft
            for written in (*draft.rglob("*"), draft):
                _flush(written)
            if path.is_dir():
                shutil.move(path, Path(scratch, ".replaced"))
            draft.replace(path)
            _flush(path.parent)


def in_use(folder: Path) -> BaseFileLock:
    """A lock that marks `folder` while it is held, and ends with its process. Taking it never waits."""
    return FileLock(folder / ".in-use", blocking=False)


def remove_unless_in_use(folder: Path) -> None:
    with suppress(OSError), in_use(folder):
        shutil.rmtree(folder)


def _flush(path: Path) -> None:
    if os.name == "posix":  # Windows can flush neither a folder nor a file that is open only for reading.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
