"""Named columns of cells, from a file as people save it or from memory."""

import csv
import io
import json
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from rnc.datasets.table.settings import Spelling
from rnc.errors import UserError
from rnc.settings import suggest

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 1 << 30, 5_000_000, 5_000, 100_000_000
# In the order that settles a tie. The comma is last, since it also stands in numbers.
_DELIMITERS = "\t;|,"
_HEADER_WITHIN_LINES = 100
_CELLS_PER_BLOCK = 1 << 19
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")


@dataclass(frozen=True)
class Sheet:
    name: str
    # Text, or numbers where memory held numbers. The index is each row's line in the file.
    cells: pd.DataFrame
    spelling: Spelling = field(default_factory=Spelling)
    delimiter: str = ","
    # Where relative paths start.
    folder: Path = Path()

    def __len__(self) -> int:
        return len(self.cells)

    def only(self, rows: np.ndarray) -> Self:
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def find(self, name: str) -> str | None:
        """The column's name as the header spells it."""
        if name in self.cells:
            return name
        alike = [column for column in self.cells.columns if _loose(column) == _loose(name)]
        if len(alike) > 1:
            raise UserError(f"{self.name} has both {alike[0]!r} and {alike[1]!r}. Spell {name!r} as one is.")
        return alike[0] if alike else None

    def column(self, name: str, role: str) -> str:
        if (found := self.find(name)) is None:
            hint = suggest(name, self.cells.columns[:50])
            raise UserError(f"{self.name} has no column {name!r} ({role}). {hint}")
        return found

    def error(self, column: str, faulty: Any, cause: str) -> UserError:
        """About the first cell of `column` in the mask `faulty`."""
        cells = self.cells[column][np.asarray(faulty)]
        more = f" There are {len(cells):,} such cells." if len(cells) > 1 else ""
        cell = str(cells.iloc[0])[:80]
        return UserError(f"{self.name}, row {cells.index[0]}, column {column!r}: {cell!r} {cause}{more}")


def folded(text: str) -> str:
    """What spellings that differ in case, spacing and Unicode form have in common."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\0", "").split())


def _loose(name: str) -> str:
    return folded(name).replace("_", "").replace(" ", "").replace("-", "")


def frame_sheet(values: Any, name: str = "X") -> Sheet:
    """A DataFrame or a 2-D array. Columns without names become x0, x1, ..., and rows count from 0."""
    frame = pd.DataFrame(values).reset_index(drop=True).infer_objects()
    _check_size(name, *frame.shape)
    names = [column if isinstance(column, str) else f"x{i}" for i, column in enumerate(frame.columns)]
    _check_names(name, names)
    columns = {n: _numbers_or_text(cells) for n, (_, cells) in zip(names, frame.items(), strict=True)}
    return Sheet(name, pd.DataFrame(columns, copy=False))


def _numbers_or_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds()
    return cells if cells.dtype.kind in "iuf" else cells.astype("string").fillna("").str.strip()


def read_sheet(path: Path, expected: Sequence[str], spelling: Spelling) -> Sheet:
    """The header is the row that has most of the `expected` names, which also shows the delimiter."""
    encoding, lines = _inspect(path, spelling)
    try:
        with path.open(encoding=encoding, newline="") as text:
            delimiter, start = _find_header(list(islice(text, _HEADER_WITHIN_LINES)), expected)
            text.seek(0)
            cells = _read_cells(path.name, _rows(path.name, text, delimiter, start), lines - start - 1)
    except UnicodeError:
        content = path.read_bytes().decode(encoding, "replace")
        line = len(io.StringIO(content.partition("\ufffd")[0] + ".", newline="").readlines())
        raise UserError(
            f'{path.name}, row {line}: this is not {encoding} text. Save the file as "CSV UTF-8", '
            "or set `encoding` (Western Windows uses cp1252)."
        ) from None
    folder = Path(spelling.folder).expanduser() if spelling.folder else path.parent
    return Sheet(path.name, cells, spelling, delimiter, folder)


def _inspect(path: Path, spelling: Spelling) -> tuple[str, int]:
    """The encoding and the number of lines, from which a file that is too large is refused unread."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a folder or a pipe. Give a CSV or TSV file.")
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise UserError(f"{path.name} has {size:,} bytes; the limit is {MAX_BYTES:,}. Use a part of it.")
        with path.open("rb") as file:
            start = file.read(4)
            lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    except OSError as error:
        raise UserError(
            f"Could not read {path}: {error.strerror or error}. Give a CSV or TSV file."
        ) from None
    if start.startswith(_WORKBOOKS):
        raise UserError(f'{path.name} is a workbook or an archive, not text. Save it as "CSV UTF-8".')
    # A byte-order mark outranks the setting, by which it would join the first column's name.
    shown = json.detect_encoding(start)
    return spelling.encoding if spelling.encoding and shown == "utf-8" else shown, lines


def _find_header(lines: list[str], expected: Sequence[str]) -> tuple[str, int]:
    wanted = set(map(_loose, expected))

    def likeness(candidate: tuple[str, int]) -> tuple[int, int]:
        delimiter, start = candidate
        try:
            cells = next(csv.reader(lines[start : start + 10], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return 0, 0
        named = [cell for cell in cells if any(map(str.isalpha, cell))]
        return len(wanted.intersection(map(_loose, cells))), len(named)

    candidates = [(delimiter, start) for start in range(len(lines)) for delimiter in _DELIMITERS]
    return max(candidates, key=likeness, default=(",", 0))


def _rows(name: str, text: Iterator[str], delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it begins."""
    # Unless strict, an unclosed quote would take in the rows below it.
    reader = csv.reader(islice(text, start, None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, row {line}: {error}. Check that row's quotes.") from None


def _read_cells(name: str, rows: Iterator[tuple[int, list[str]]], most_rows: int) -> pd.DataFrame:
    header = next(rows, (0, []))[1]
    names = [cell.strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    names = [column or f"Unnamed: {place}" for place, column in enumerate(names)]
    _check_size(name, most_rows, width := len(names))
    _check_names(name, names)

    lines, blocks, flat = array("q"), [], list[str]()
    for line, cells in rows:
        if len(cells) != width:
            if len(cells) < width and cells[0].startswith("#"):
                continue
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise UserError(
                    f"{name}, row {line}: it has {len(cells)} cells, and the header has {width}. "
                    "Correct or remove that row. A cell that holds the delimiter needs quotes."
                )
        if cells != header:  # Joined files repeat it.
            lines.append(line)
            flat += cells[:width]
        if len(flat) >= _CELLS_PER_BLOCK:
            blocks.append(_block(flat, names))
            flat = []
    if not lines:
        raise UserError(f"{name} has no rows below a header.")
    return pd.concat([*blocks, _block(flat, names)]).set_axis(pd.Index(np.array(lines)))


def _block(flat: list[str], names: list[str]) -> pd.DataFrame:
    """Arrow's text takes a fifth of the memory of Python's."""
    step = len(names)
    return pd.DataFrame({n: pd.Series(flat[i::step], dtype="str").str.strip() for i, n in enumerate(names)})


def _check_names(name: str, names: list[str]) -> None:
    if len(repeated := (index := pd.Index(names))[index.duplicated()]):
        raise UserError(f"{name} has more than one column named {repeated[0]!r}. Rename one.")


def _check_size(name: str, rows: int, columns: int) -> None:
    limits = {
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for what, (count, limit) in limits.items():
        if count > limit:
            raise UserError(f"{name} has more than {limit:,} {what}, which is the limit. Use a part of it.")
