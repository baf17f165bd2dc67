"""From the paths in a column to files, whichever system wrote them."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

import numpy as np
import pandas as pd

from rnc.datasets.table.settings import Roles
from rnc.datasets.table.sheet import Sheet, folded, read_sheet
from rnc.errors import UserError

Kind = Literal["image", "edf", "npy"]
MAX_FILE_BYTES = 2 << 30
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(
        (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm"), "image"
    ),
    ".edf": "edf",
    ".npy": "npy",
}


def _kind(path: object) -> Kind | None:
    return _KINDS.get(PurePosixPath(str(path)).suffix.lower())


def is_path(texts: Iterable[str]) -> bool:
    return all(map(_kind, texts))


def kind_of(sheet: Sheet, column: str, files: Iterable[Path | None]) -> Kind:
    """What the files are, by their endings. Raises UserError if they are of several kinds."""
    kinds = list(map(_kind, files))
    kind: Kind = next((kind for kind, _ in Counter(kinds).most_common() if kind), "image")
    if any(others := [other not in (kind, None) for other in kinds]):
        raise sheet.error(column, others, f"is not of the other files' kind ({kind}). Use one kind.")
    return kind


def listed_files(source: Path, column: str, roles: Roles) -> list[Path]:
    sheet = read_sheet(source, [*roles.target, column], roles)
    return list(dict.fromkeys(filter(None, find_files(sheet, sheet.column(column, "`input`")))))


def find_files(sheet: Sheet, column: str) -> list[Path | None]:
    """Each row's file, or None. Raises UserError if there is none at all."""

    @cache
    def entries(folder: Path) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for entry in folder.iterdir():
            found.setdefault(folded(entry.name), []).append(entry)
        return found

    def below(folder: Path, parts: tuple[str, ...]) -> Path | None:
        try:
            if (exact := folder.joinpath(*parts)).is_file():
                return exact
            for part in parts:
                alike = [folder / part] if (folder / part).exists() else entries(folder).get(folded(part), [])
                if len(alike) != 1:
                    return None
                folder = alike[0]
            return folder if folder.is_file() else None
        except (OSError, ValueError):
            return None

    @cache
    def find(cell: str) -> Path | None:
        text = cell.strip('"').removeprefix("file://").replace("\\", "/")
        parts = (
            Path.home().parts + PurePosixPath(text).parts[1:]
            if text[:2] == "~/"
            else PurePosixPath(text).parts
        )
        # Of another machine's path, the longest end that exists here is taken.
        starts = range(len(parts)) if _is_foreign(text) else range(bool(parts))
        return next(filter(None, (below(sheet.folder.absolute(), parts[start:]) for start in starts)), None)

    texts = sheet.cells[column].astype("string").fillna("")
    files = list(map(find, texts))
    if not any(files):
        raise sheet.error(
            column,
            np.ones(len(sheet), bool),
            f"is not a file in {sheet.folder.absolute()}. Correct the paths, or set `folder` to their base.",
        )
    _check_distinct(sheet, column, texts, files)
    return files


def _is_foreign(path: str) -> bool:
    """Absolute, in a folder that is not here. If the folder is, a namesake elsewhere is another file."""
    folder = Path(path).parent
    # Path.is_dir would raise for a folder that may not be read.
    return bool(PureWindowsPath(path).root) and not (folder.name and os.path.isdir(folder))  # noqa: PTH112


def _check_distinct(sheet: Sheet, column: str, texts: pd.Series, files: list[Path | None]) -> None:
    """C:/cats/1.jpg and C:/dogs/1.jpg must not both be taken for the 1.jpg that is here."""
    first: dict[Path, str] = {}
    for place, (text, file) in enumerate(zip(texts, files, strict=True)):
        is_moved = (written := PureWindowsPath(text)).root and file != Path(text)
        if file and is_moved and PureWindowsPath(other := first.setdefault(file, text)) != written:
            cause = f"and {other!r} are not here, and both end like {file}. Correct the paths."
            raise sheet.error(column, np.arange(len(sheet)) == place, cause)


def content_numbers(files: Iterable[Path | None]) -> np.ndarray:
    """A number for each file, which copies of it share."""

    @cache
    def digest(file: Path) -> str:
        check_size(file)
        try:
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            return str(file)  # Converting it will report why.

    keys = [digest(file) if file else str(place) for place, file in enumerate(files)]
    return pd.factorize(np.array(keys, object))[0]


def check_size(file: Path) -> None:
    if (size := file.stat().st_size) > MAX_FILE_BYTES:
        raise UserError(f"{file} has {size:,} bytes, and the limit for one file is {MAX_FILE_BYTES:,}.")
