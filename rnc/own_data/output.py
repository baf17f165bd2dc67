"""A user's rows with their predictions, as CSV in which no text is a spreadsheet's formula."""

from typing import TextIO

import pandas as pd

from rnc.text import spreadsheet_text, write_rows

_ROWS_AT_ONCE = 1 << 14


def write_csv(file: TextIO, cells: pd.DataFrame, results: pd.DataFrame) -> None:
    """The user's columns come first. One with a result's name, in any case, gains `input_` before it."""
    ours = {name.casefold() for name in results.columns}
    taken, header = ours | {name.casefold() for name in cells.columns}, []
    for name in cells.columns:
        if name.casefold() in ours:
            while name.casefold() in taken:
                name = f"input_{name}"
        header.append(name)
    write_rows(file, [map(spreadsheet_text, [*header, *results.columns])])
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        texts = (map(spreadsheet_text, column.tolist()) for _, column in cells.iloc[rows].items())
        numbers = results.iloc[rows].to_numpy(object, na_value="").T
        write_rows(file, zip(*texts, *numbers, strict=True))
