"""Which rows of a table are copies of each other, rather than equal by chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnc.datasets.table.ids import MANY

Values = np.ndarray | pd.Categorical
_RARELY = 0.05


def duplicate_numbers(columns: Sequence[Values], labels: np.ndarray) -> np.ndarray:
    """A number for each row, which its duplicates share.

    Where the columns take so few values that rows are bound to repeat, the targets must agree as well.
    If rows are still bound to repeat, that is the data's nature, and none is a duplicate.
    """
    rows = len(labels)
    if len(rest := [values for values in columns if not _is_stamp(values)]) < len(columns):
        numbers, chance = _equal_rows([*rest, *labels.T])
        return numbers if chance * rows < _RARELY else np.arange(rows)
    # Keeping a few combinations whole would hide some of them from training.
    for part, fewest in ((columns, MANY), ([*columns, *labels.T], 1)):
        numbers, chance = _equal_rows(part)
        count = int(numbers.max()) + 1
        if 5 * count > rows or (count >= fewest and 4 * count * chance < 1):
            return numbers
    return np.arange(rows)


def _is_stamp(values: Values) -> bool:
    """Whole numbers or times that never repeat. They may be all that tells a row from its copy."""
    return isinstance(values, np.ndarray) and not (values % 1).any() and pd.Index(values).is_unique


def _equal_rows(columns: Sequence[Values]) -> tuple[np.ndarray, float]:
    """A number that equal rows share, and the chance that two rows are equal if columns are independent."""
    numbers, chance = np.zeros(len(columns[0]), np.int64), 1.0
    for values in columns:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
        chance *= np.square(np.bincount(codes) / len(codes)).sum()
    return numbers, chance
