"""Columns that name a row or its owner. A model could learn the target from them, and nothing else."""

import re

import numpy as np

from rnc.datasets.table import cells
from rnc.datasets.table.sheet import Sheet, folded

_PERSON = "(subject|patient|participant|person)"
_PERSON_NAME = re.compile(rf"{_PERSON} ?(id|no|nr|num|number|code|name)?")
_ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier)|id .*|group"
    r"|(user|customer|passenger|row|sample|record|item|product|order|image)id"
)
_COUNTER_NAME = re.compile(r"|(.* )?(index|idx|row|no|nr|number|key|serial|unnamed)")
# With fewer distinct values, a column is a category; with fewer people, none can be held out.
MANY, _FEWEST_PEOPLE = 20, 5
_NEARLY_ALL, _WIDEST_USUAL_GAP = 0.95, 10


def names_an_id(sheet: Sheet, column: str) -> bool:
    """By its name, unless it holds fractions, as an inner diameter does."""
    if not (_ID_NAME.fullmatch(name := _words(column)) or _PERSON_NAME.fullmatch(name)):
        return False
    distinct = cells.categories(sheet.cells[column].head(1000)).categories
    return not any(re.fullmatch(r"-?\d+[.,]\d+", text) for text in distinct)


def fewest_ids(column: str) -> int:
    """How many distinct values make a column with an id's name an id rather than a category."""
    return _FEWEST_PEOPLE if _PERSON_NAME.fullmatch(_words(column)) else MANY


def counts_rows(column: str, values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether `values` are whole numbers that count the rows, in the file's order, the target's or any."""
    filled = ~np.isnan(values)
    if (values[filled] % 1).any() or not filled.any():
        return False
    distinct, first = np.unique(values[filled], return_index=True)
    if len(distinct) < max(2, min(MANY, len(values))) or not nearly_all_differ(
        values[filled], labels[filled]
    ):
        return False
    gaps = np.diff(distinct)
    return bool(
        _COUNTER_NAME.fullmatch(_words(column))
        or np.median(gaps) == 1
        or (_is_sorted(first) and np.median(gaps) <= _WIDEST_USUAL_GAP)
        or any(map(_is_sorted, labels[filled][first].T))
    )


def nearly_all_differ(values: np.ndarray, labels: np.ndarray) -> bool:
    """A repeated row repeats its id, so pairs of a value and a target are counted instead of rows."""
    pairs = len(np.unique(values + 1j * labels[:, 0]))
    # Where few values recur with their own targets, they are no ids, but decide the target.
    return len(np.unique(values)) >= _NEARLY_ALL * max(pairs, len(values) / 4)


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _words(column: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))))
