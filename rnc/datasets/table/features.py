"""Which columns are features, and their cells as a store's numbers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rnc.datasets.table import cells
from rnc.datasets.table.account import Account
from rnc.datasets.table.columns import Columns
from rnc.datasets.table.ids import MANY, counts_rows, fewest_ids, names_an_id, nearly_all_differ
from rnc.datasets.table.paths import is_path
from rnc.datasets.table.sheet import Sheet
from rnc.store import Column

MAX_CATEGORIES = 1000
CONSTANT = "the same in every training row"
_ADVICE = ", or name the column in `categorical` or `ignore`"
_WITH_UNIT = r"[+-]?[0-9][0-9.,]* ?[^0-9 .,:/_-][^0-9]{0,7}"
_CELLS_THAT_SHOW_THE_KIND = 5000
# float32 keeps seven digits, so this far from zero a spread is left with four.
_BLURRING_OFFSET = 1000


class Feature(NamedTuple):
    column: Column
    # For each row: a float64, or a category.
    values: np.ndarray | pd.Categorical


def read_features(sheet: Sheet, columns: Columns, labels: np.ndarray, account: Account) -> list[Feature]:
    """The candidates that describe their rows. Those asked for are taken whatever they look like."""
    features, asked = [], columns.asked
    for name in columns.candidates:
        is_suspect = name not in asked and names_an_id(sheet, name)
        feature = _read(sheet, name, is_category=name in columns.categorical or is_suspect)
        if name not in asked and (reason := _why_not(sheet, feature, labels)):
            account.dropped[name] = reason
            continue
        features.append(feature)
        if is_suspect:
            account.notes.append(
                f"{name} has few values, so it is a category. To test on new ones, set `group`."
            )
    return features


def _read(sheet: Sheet, name: str, *, is_category: bool) -> Feature:
    column = sheet.cells[name]
    if cells.is_text(column) and not is_category:
        filled = column[~cells.is_empty(column)]
        sample = filled.iloc[:: 1 + len(filled) // _CELLS_THAT_SHOW_THE_KIND]
        if cells.is_date(sample).sum() > len(sample) / 2:
            day_first = cells.day_comes_first(sheet, name)
            seconds = cells.dates(sheet, name, day_first, _ADVICE)
            return Feature(Column(name=name, is_date=True, day_first=day_first), seconds)
        is_category = not _holds_numbers(sample)
    if is_category:
        return Feature(Column(name=name, categories=()), cells.categories(column))
    return Feature(Column(name=name), cells.numbers(sheet, name, _ADVICE))


def _holds_numbers(sample: pd.Series) -> bool:
    """A few words among many numbers are typing errors. Among a few, as in 1, 2, 3, 4+, they are classes."""
    distinct = sample.drop_duplicates()
    plain = cells.is_number(distinct)
    like = plain | distinct.str.fullmatch(_WITH_UNIT).to_numpy(bool)
    return bool(plain.all() or (like.sum() >= MANY / 2 and like.mean() > 0.5))


def _why_not(sheet: Sheet, feature: Feature, labels: np.ndarray) -> str | None:
    name, values = feature.column.name, feature.values
    if isinstance(values, np.ndarray):
        if any(np.array_equal(values, target) for target in labels.T):
            return "a copy of the target"
        is_counter = not feature.column.is_date and counts_rows(name, values, labels)
        return "numbers the rows, as an id does" if is_counter else None
    distinct = values.categories
    if len(distinct) >= min(MANY, len(sheet) // 2) > 0 and is_path(distinct[:MANY]):
        return "paths of files; `input` trains on the files"
    if names_an_id(sheet, name) and len(distinct) >= min(fewest_ids(name), len(sheet)):
        return "an id"
    filled = values.codes >= 0
    is_unique = len(distinct) >= min(MANY, len(sheet)) and nearly_all_differ(
        values.codes[filled], labels[filled]
    )
    return "an id or free text" if is_unique else None


def fit_columns(
    features: Sequence[Feature], train: np.ndarray, account: Account, asked: set[str]
) -> list[Feature]:
    """Give each column its categories or origin, from the training rows alone. Constant ones are dropped."""
    fitted = []
    for column, values in features:
        seen = pd.Series(values[train])
        if column.name not in asked and seen.nunique(dropna=False) < 2:
            account.dropped[column.name] = CONSTANT
            continue
        if isinstance(values, np.ndarray):
            is_far = seen.count() > 1 and 0 < _BLURRING_OFFSET * seen.std() < abs(seen.median())
            update: dict[str, object] = {"origin": float(seen.median()) if is_far or column.is_date else 0}
            account.used[column.name] = "dates" if column.is_date else "numbers"
        else:
            counts = seen.value_counts().rename(index=str)
            ranked = sorted((-count, name) for name, count in counts.items() if count)
            update = {"categories": tuple(name for _, name in ranked[:MAX_CATEGORIES])}
            account.used[column.name] = "categories"
            if len(ranked) > MAX_CATEGORIES:
                account.notes.append(
                    f"{column.name} keeps the commonest {MAX_CATEGORIES:,} of its {len(ranked):,} categories."
                )
        fitted.append(Feature(column.model_copy(update=update), values))
    return fitted


def read_like(sheet: Sheet, columns: Mapping[str, Column], account: Account) -> list[Feature]:
    """The sheet's columns of these names, read as a model's columns were."""
    features = []
    for name, column in columns.items():
        values: np.ndarray | pd.Categorical
        if column.categories is not None:
            values = cells.categories(sheet.cells[name])
            if unseen := int((~values.isin(column.categories) & ~values.isna()).sum()):
                account.notes.append(
                    f"{name}: categories new to the model count as empty ({unseen:,} cells)."
                )
        elif column.is_date:
            values = cells.dates(sheet, name, cells.day_comes_first(sheet, name, column.day_first))
        else:
            values = cells.numbers(sheet, name)
        features.append(Feature(column, values))
    return features


def stored_rows(features: Sequence[Feature]) -> np.ndarray:
    """float32 [rows, columns]"""
    rows = np.empty((len(features[0].values), len(features)), "<f4")
    for place, (column, values) in enumerate(features):
        if isinstance(values, np.ndarray):
            rows[:, place] = values - column.origin
        else:
            codes = values.set_categories(pd.Index(column.categories or (), dtype=object)).codes
            rows[:, place] = np.where(codes < 0, np.nan, codes)
    return rows
