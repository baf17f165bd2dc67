"""Text from data, written so that it stays text."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import TextIO

_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?%?")
# An underscore within a word is no emphasis, and file names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)")
_LIST_MARKER = re.compile(r"^(\d*)([-+=.)])(?=[ =-]|$)")


def spreadsheet_text(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. Plain numbers are left as they are."""
    runs = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if runs and not _NUMBER.fullmatch(text) else text


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """As CSV whose lines end in a line feed."""
    # A writer quotes only the breaks that its own rows end in, and a bare return would begin a new row.
    csv.writer(SimpleNamespace(write=lambda row: file.write(row[:-2] + "\n"))).writerows(rows)


def markdown_text(text: str) -> str:
    """One line that Markdown shows literally, in a paragraph or in a table's cell."""
    return _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))
