"""A sheet with targets as a reading: the rows and columns to use, their splits, and how they are stored."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rnc.datasets.table import cells, images, signals
from rnc.datasets.table.account import Account
from rnc.datasets.table.features import fit_columns, read_features, stored_rows
from rnc.datasets.table.paths import content_numbers, find_files, kind_of
from rnc.datasets.table.samples import Rows, files_reading, table_reading
from rnc.datasets.table.settings import Roles
from rnc.datasets.table.sheet import Sheet, folded, read_sheet
from rnc.datasets.table.splits import (
    TRAIN,
    assign_splits,
    duplicate_numbers,
    owner_column,
    read_groups,
    split_column,
)
from rnc.errors import UserError
from rnc.prepare.reading import Reading
from rnc.store import SPLITS, Split, StoreInfo
from rnc.text import markdown_text

MIN_ROWS = 10
_DESCRIBE = {"image": images.describe, "edf": signals.describe_edf, "npy": signals.describe_arrays}
_FILES_TO_DESCRIBE = 256
_SUMMARY_ROW = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average):?")


def read(source: Path, settings: Roles) -> Reading:
    reading, account = read_file(source, settings, source.stem)
    print(*account.choices(), sep="\n")
    return reading


def read_file(path: Path, roles: Roles, name: str) -> tuple[Reading, Account]:
    """Raises UserError, naming the row and the cause, for whatever cannot be read without guessing."""
    account = Account()
    sheet = read_sheet(path, [*roles.target, *filter(None, [roles.input])], roles)
    first = sheet.cells.iloc[:, 0]
    if _SUMMARY_ROW.fullmatch(folded(first.iloc[-1])) and (first == first.iloc[-1]).sum() == 1:
        account.leave_out(sheet.cells.index[-1:], "a summary of the other rows")
        sheet = sheet.only(np.arange(len(sheet)) < len(sheet) - 1)
    sheet, labels = _labelled(sheet, roles, account)
    if len(sheet) < MIN_ROWS:
        raise UserError(
            f"{sheet.name} has {len(sheet)} rows with a target, and at least {MIN_ROWS} are needed."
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


def _labelled(sheet: Sheet, roles: Roles, account: Account) -> tuple[Sheet, np.ndarray]:
    labels = np.column_stack([cells.numbers(sheet, sheet.column(name, "`target`")) for name in roles.target])
    if not (known := ~np.isnan(labels).any(1)).any():
        raise UserError(f"{sheet.name} has no row with a value for {' and '.join(roles.target)}.")
    account.leave_out(sheet.cells.index[~known], "no target")
    return sheet.only(known), labels[known]


def _reading(sheet: Sheet, labels: np.ndarray, roles: Roles, name: str, account: Account) -> Reading:
    named = _named_columns(sheet, roles)
    asked = {*named["features"], *named["categorical"]}
    taken = {column for role in ("target", "input", "group", "ignore") for column in named[role]}
    split = split_column(sheet, roles)
    split = split if roles.split or split not in taken | asked else None
    free = [column for column in sheet.cells.columns if column not in taken and column != split]

    group = next(iter(named["group"]), None)
    if not group and (owner := owner_column(sheet, [column for column in free if column not in asked])):
        if split:
            _note_shared_owners(sheet, owner, split, account)
        else:
            group = owner
    members = read_groups(sheet, group, strict=bool(roles.group)) if group else None
    groups = {} if members is None else {_group_name(str(group)): members}
    account.used |= dict.fromkeys(named["target"], "the target")
    account.used |= {
        column: text
        for column, text in ((split, "the split"), (group, "groups, each in one split"))
        if column
    }
    account.dropped |= dict.fromkeys(named["ignore"], "ignored")
    facts: dict[str, Any] = {"dataset": name, "label_names": named["target"], "unit": roles.unit}
    facts["dependent_group"] = next(iter(groups), None)
    free = [column for column in free if column != group]

    if roles.input:
        account.dropped |= dict.fromkeys(free, "the files are the input")
        files = find_files(sheet, column := named["input"][0])
        describe = _DESCRIBE[kind_of(sheet, column, files)]
        splits = assign_splits(sheet, roles, split, members, content_numbers(files), account)
        if not (training := [file for file, own in zip(files, splits, strict=True) if file and own == TRAIN]):
            raise UserError(f"{sheet.name}: none of the training rows' files exists.")
        facts |= describe(column, training[:: 1 + len(training) // _FILES_TO_DESCRIBE], roles, account)
        facts["dependent_group"] = facts["dependent_group"] or facts.get("score_group")
        account.labels = _by_split(labels, splits)
        return files_reading(StoreInfo(**facts), Rows(sheet, labels, splits, groups), column, files, account)

    if roles.features:
        account.dropped |= {column: "not in `features`" for column in free if column not in asked}
    names = [
        column for column in sheet.cells.columns if column in asked or (column in free and not roles.features)
    ]
    features = read_features(sheet, names, labels, account, asked=asked, texts=set(named["categorical"]))
    _check_any(features, sheet, account)
    twins = duplicate_numbers([feature.values for feature in features], labels)
    splits = assign_splits(sheet, roles, split, members, twins, account)
    _check_any(features := fit_columns(features, splits == TRAIN, account, asked), sheet, account)
    info = StoreInfo(**facts, modality="table", columns=tuple(feature.column for feature in features))
    account.labels = _by_split(labels, splits)
    return table_reading(info, Rows(sheet, labels, splits, groups), stored_rows(features), account)


def _named_columns(sheet: Sheet, roles: Roles) -> dict[str, tuple[str, ...]]:
    """By role, as the header spells them. Raises UserError for a column whose roles conflict."""
    named, seen = {}, dict[str, str]()
    for role in ("target", "input", "split", "ignore", "group", "features", "categorical"):
        given = getattr(roles, role) or ()
        named[role] = tuple(
            sheet.column(name, f"`{role}`") for name in ([given] if isinstance(given, str) else given)
        )
        for column in named[role]:
            if (other := seen.get(column)) in ("target", "input", "split", "ignore"):
                raise UserError(
                    f"{sheet.name}: {column!r} is named in both `{other}` and `{role}`. Keep one."
                )
            seen[column] = role
    return named


def _by_split(labels: np.ndarray, splits: np.ndarray) -> dict[Split, np.ndarray]:
    return {split: labels[splits == place] for place, split in enumerate(SPLITS)}


def _group_name(column: str) -> str:
    name = re.sub(r"\W", "_", folded(column))
    return "group" if name == "recording" else name


def _note_shared_owners(sheet: Sheet, owner: str, split: str, account: Account) -> None:
    sides = sheet.cells[split].str.lower().groupby(read_groups(sheet, owner, strict=False)).nunique()
    if shared := int((sides > 1).sum()):
        account.notes.append(
            f"{split} puts {shared:,} values of {owner} in several splits, so the test error describes known "
            f"ones. To test on new ones, name {split} in `ignore`."
        )


def _check_any(features: Sequence[object], sheet: Sheet, account: Account) -> None:
    if not features:
        advice = "Name columns in `features` to use them anyway, or a column of paths in `input`."
        raise UserError(
            "\n".join([f"{sheet.name} has no column to predict from.", *account.choices(), advice])
        )
