"""Columns that name a row or its owner. A model could learn the target from them, and nothing else."""

import re

import numpy as np

from rnc.datasets.table.sheet import folded

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier"}
_OWNER_NAMES = {"group", "subject", "patient", "participant", "person"}
_COUNTER_NAMES = {"", "index", "idx", "row", "no", "nr", "number", "key", "serial", "unnamed", "level"}
# With fewer distinct values, a column is a category.
MANY = 20
_NEARLY_ALL = 0.95


def names_an_id(column: str) -> bool:
    words = _words(column)
    return bool(_ID_WORDS & {words[0], words[-1]}) or (words[0] in _OWNER_NAMES and len(words) == 1)


def counts_rows(column: str, values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether `values` are whole numbers that count the rows, in the file's order, the target's or any."""
    filled = ~np.isnan(values)
    if (values[filled] % 1).any() or not filled.any():
        return False
    # A repeated row repeats its number too.
    distinct, first = np.unique(values[filled], return_index=True)
    rows = len(np.unique(values[filled] + 1j * labels[filled, 0]))
    if len(distinct) < max(_NEARLY_ALL * rows, min(MANY, len(values))):
        return False
    return (
        _words(column)[0] in _COUNTER_NAMES
        or np.median(np.diff(distinct)) == 1
        or any(_is_sorted(order) for order in (first, *labels[filled][first].T))
    )


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _words(column: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column))) or [""]
