"""A sheet with targets as a reading: the rows and columns to use, their splits, and how they are stored."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rnc.datasets.table import cells, images, signals
from rnc.datasets.table.account import Account
from rnc.datasets.table.columns import assign_columns
from rnc.datasets.table.duplicates import duplicate_numbers
from rnc.datasets.table.features import fit_columns, read_features, stored_rows
from rnc.datasets.table.paths import content_numbers, find_files, kind_of
from rnc.datasets.table.samples import Rows, files_reading, table_reading
from rnc.datasets.table.settings import Roles
from rnc.datasets.table.sheet import Sheet, folded, read_sheet
from rnc.datasets.table.splits import TRAIN, draw_splits, read_groups, without_leaks
from rnc.errors import UserError
from rnc.prepare.reading import Reading
from rnc.store import SPLITS, StoreInfo
from rnc.text import markdown_text

# One recording holds many samples, so files need only one for each split.
MIN_ROWS, MIN_FILES = 10, 3
_DESCRIBE = {"image": images.describe, "edf": signals.describe_edf, "npy": signals.describe_arrays}
_FILES_TO_DESCRIBE = 256
_NOTABLY_FEWER = 0.99
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|median|average):?")


def read(source: Path, settings: Roles) -> Reading:
    reading, account = read_file(source, settings, source.stem)
    print(*account.choices(), sep="\n")
    return reading


def read_file(path: Path, roles: Roles, name: str) -> tuple[Reading, Account]:
    """Raises UserError, naming the row and the cause, for whatever cannot be read without guessing."""
    account = Account()
    sheet = read_sheet(path, [*roles.target, *filter(None, [roles.input])], roles)
    sheet, labels = _labelled(_without_summaries(sheet, account), roles, account)
    if len(sheet) < (fewest := MIN_FILES if roles.input else MIN_ROWS):
        raise UserError(
            f"{sheet.name} has {len(sheet)} rows with a target, and at least {fewest} are needed."
        )
    for target, values in zip(roles.target, labels.T, strict=True):
        if not np.ptp(values):
            raise UserError(
                f"{sheet.name}: {target!r} is {values[0]:g} in every row, so there is nothing to learn."
            )
    reading = _reading(sheet, labels, roles, name, account)
    text = "## Columns\n\n" + "\n".join(f"- {markdown_text(line)}" for line in account.choices())
    return replace(reading, describe=lambda *_: text), account


def read_memory(sheet: Sheet, roles: Roles) -> tuple[Reading, Account]:
    account = Account()
    return _reading(*_labelled(sheet, roles, account), roles, sheet.name, account), account


def _without_summaries(sheet: Sheet, account: Account) -> Sheet:
    def is_summary(place: int) -> bool:
        column, label = next((name, cell) for name, cell in sheet.cells.iloc[place].items() if cell)
        # A label that other rows have too is a category, as "Average" may be.
        return bool(_SUMMARY_ROW.fullmatch(folded(label)) and (sheet.cells[column] == label).sum() == 1)

    end = len(sheet)
    while end > 1 and is_summary(end - 1):
        end -= 1
    account.leave_out(sheet.cells.index[end:], "a summary of the other rows")
    return sheet.only(np.arange(len(sheet)) < end)


def _labelled(sheet: Sheet, roles: Roles, account: Account) -> tuple[Sheet, np.ndarray]:
    labels = np.column_stack([cells.numbers(sheet, sheet.column(name, "`target`")) for name in roles.target])
    if not (known := ~np.isnan(labels).any(1)).any():
        raise UserError(f"{sheet.name} has no row with a value for {' and '.join(roles.target)}.")
    account.leave_out(sheet.cells.index[~known], "no target")
    return sheet.only(known), labels[known]


def _reading(sheet: Sheet, labels: np.ndarray, roles: Roles, name: str, account: Account) -> Reading:
    columns = assign_columns(sheet, roles, account)
    members = read_groups(sheet, columns.group, strict=bool(roles.group)) if columns.group else None
    groups = {} if members is None else {_group_name(str(columns.group)): members}

    def split(twins: np.ndarray, *also_alike: np.ndarray) -> Rows:
        drawn = draw_splits(sheet, roles, columns.split, members, twins, account)
        splits = without_leaks(sheet, drawn, [twins, *also_alike], account)
        account.labels = {split: labels[splits == place] for place, split in enumerate(SPLITS)}
        # Intervals must not count duplicates as independent. A few change nothing.
        many = twins.max() + 1 < _NOTABLY_FEWER * len(twins)
        return Rows(
            sheet,
            labels,
            splits,
            groups or ({"duplicates": twins.astype(str).astype(object)} if many else {}),
        )

    def info(rows: Rows, **facts: Any) -> StoreInfo:
        dependent = next(iter(rows.groups), facts.get("score_group"))
        return StoreInfo(
            dataset=name, label_names=columns.targets, unit=roles.unit, dependent_group=dependent, **facts
        )

    if column := columns.input:
        files = find_files(sheet, column)
        describe, rows = _DESCRIBE[kind_of(sheet, column, files)], split(content_numbers(files))
        if not (
            training := [file for file, own in zip(files, rows.splits, strict=True) if file and own == TRAIN]
        ):
            raise UserError(f"{sheet.name}: none of the training rows' files exists.")
        facts = describe(column, training[:: 1 + len(training) // _FILES_TO_DESCRIBE], roles, account)
        return files_reading(info(rows, **facts), rows, column, files, account)

    _check_any(features := read_features(sheet, columns, labels, account), sheet, account)
    rows = split(duplicate_numbers([feature.values for feature in features], labels), *labels.T)
    _check_any(
        features := fit_columns(features, rows.splits == TRAIN, account, columns.asked), sheet, account
    )
    described = info(rows, modality="table", columns=tuple(feature.column for feature in features))
    return table_reading(described, rows, stored_rows(features), account)


def _group_name(column: str) -> str:
    name = re.sub(r"\W", "_", folded(column))
    return "group" if name == "recording" else name


def _check_any(features: Sequence[object], sheet: Sheet, account: Account) -> None:
    if not features:
        advice = "Name columns in `features` to use them anyway, or a column of paths in `input`."
        raise UserError(
            "\n".join([f"{sheet.name} has no column to predict from.", *account.choices(), advice])
        )
