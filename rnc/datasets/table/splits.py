"""Each row's split, such that no group and no duplicate is on two sides."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnc.datasets.table import cells
from rnc.datasets.table.account import Account
from rnc.datasets.table.settings import Roles
from rnc.datasets.table.sheet import Sheet
from rnc.errors import UserError
from rnc.prepare.splits import split_groups
from rnc.store import SPLITS

TRAIN, VAL, TEST = range(3)
LEFT_OUT = -1
SPELLINGS = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "dev"), VAL),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}


def read_groups(sheet: Sheet, column: str, *, strict: bool) -> np.ndarray:
    """Each row's group, as text. Unless `strict`, a row without one is a group of its own."""
    text = sheet.cells[column].astype("string").fillna("")
    if (empty := (text == "").to_numpy(bool)).any() and strict:
        raise sheet.error(column, empty, "is empty, but each row needs a group. Fill it in.")
    groups = np.asarray(cells.categories(text).astype(object))
    # A group may be called NA, as North America is.
    groups = np.where(pd.isna(groups), text.str.lower().to_numpy(object), groups)
    groups[empty] = [f"row {line}" for line in text.index[empty]]
    return groups


def draw_splits(
    sheet: Sheet,
    roles: Roles,
    column: str | None,
    groups: np.ndarray | None,
    twins: np.ndarray,
    account: Account,
) -> np.ndarray:
    """TRAIN, VAL or TEST for each row. Without groups, rows with one number in `twins` are drawn together."""
    splits = _given(sheet, column, groups) if column else np.full(len(sheet), TRAIN)
    units, free = twins if groups is None else groups, splits == TRAIN
    shares = [
        0 if (splits == VAL).any() else roles.val_share,
        0 if (splits == TEST).any() else roles.test_share,
    ]
    for name, share in zip(("val_share", "test_share"), shares, strict=True):
        if column and getattr(roles, name) not in (share, Roles.model_fields[name].default):
            account.notes.append(f"`{name}` has no effect, since {column} gives those rows.")
    if any(shares):
        codes, distinct = pd.factorize(units[free])
        names = list(map(str, distinct))
        try:
            drawn = split_groups(names, shares[0], shares[1], roles.seed)
        except UserError:
            kind = "distinct rows" if groups is None else "groups"
            raise UserError(
                f"{sheet.name}: {len(names)} {kind} are too few to train, validate and test on."
            ) from None
        splits[free] = np.array([SPLITS.index(drawn[name]) for name in names])[codes]
        if column:
            absent = " and ".join(split for split, share in zip(SPLITS[1:], shares, strict=True) if share)
            account.notes.append(f"{column} has no {absent} rows, so they are drawn from its training rows.")
    return splits


def without_leaks(
    sheet: Sheet, splits: np.ndarray, copies: Sequence[np.ndarray], account: Account
) -> np.ndarray:
    """`splits`, with LEFT_OUT for a row that equals one of an earlier split in all of `copies`."""
    alike = pd.Series(splits).groupby(list(copies), sort=False)
    if repeats := len(splits) - alike.ngroups:
        account.notes.append(f"Duplicates of other rows: {repeats:,}. None is in two splits.")
    leaks = splits > alike.transform("min").to_numpy()
    account.leave_out(sheet.cells.index[leaks], "a duplicate of a row in an earlier split")
    if len(emptied := np.setdiff1d(splits, splits[~leaks])):
        raise UserError(
            f"{sheet.name}: every {SPLITS[emptied[0]]} row is a duplicate of one in an earlier split."
        )
    return np.where(leaks, LEFT_OUT, splits)


def _given(sheet: Sheet, column: str, groups: np.ndarray | None) -> np.ndarray:
    splits = pd.Series(np.asarray(cells.categories(sheet.cells[column]), object)).map(SPELLINGS)
    if splits.isna().any():
        raise sheet.error(column, splits.isna(), "is not train, val or test. Correct the cell.")
    if not (splits == TRAIN).any():
        raise UserError(f"{sheet.name}: no row with a target has 'train' in the column {column!r}.")
    if groups is not None and (strays := splits != splits.groupby(groups).transform("first")).any():
        group = groups[strays.to_numpy()][0]
        raise sheet.error(
            column,
            strays,
            f"contradicts row {sheet.cells.index[groups == group][0]}, which puts the group {group!r} in "
            f"another split. Correct it, or name {column!r} in `ignore` to split by group.",
        )
    return splits.to_numpy(np.int64, copy=True)
