"""Outputs that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path at which to write a file or folder; on success it replaces `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", suffix=".partial", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        if path.is_dir():
            shutil.move(path, Path(scratch, ".replaced"))
        draft.replace(path)
