"""The files below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

# lost+found is at the top of a data disk, and only root may list it.
_CLUTTER = ("__MACOSX", "Thumbs.db", "lost+found")


def is_clutter(name: str) -> bool:
    """Whether a relative path is hidden (unfinished downloads are), or was added by the system."""
    return any(
        part in _CLUTTER or (part.startswith(".") and part not in (".", "..")) for part in name.split("/")
    )


def walk(folder: Path, _prefix: str = "", _above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """Relative names in a fixed order. Links are followed, except those that lead in a circle."""
    if (real := folder.resolve()) in _above:
        return
    with os.scandir(folder) as entries:
        found = sorted((entry.name, entry.is_dir()) for entry in entries if not is_clutter(entry.name))
    for name, is_folder in found:
        if is_folder:
            yield from walk(folder / name, f"{_prefix}{name}/", _above | {real})
        else:
            yield _prefix + name
