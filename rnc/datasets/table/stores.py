"""The ways from a user's rows to a store: to train on, or as a trained model's inputs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnc.datasets.table.account import Account, left_out_lines
from rnc.datasets.table.features import read_like, stored_rows
from rnc.datasets.table.paths import find_files
from rnc.datasets.table.reader import read_file, read_memory
from rnc.datasets.table.samples import Rows, files_reading
from rnc.datasets.table.scratch import scratch_store
from rnc.datasets.table.settings import Roles, Spelling
from rnc.datasets.table.sheet import Sheet, frame_sheet, read_sheet
from rnc.datasets.table.splits import TEST
from rnc.errors import UserError
from rnc.prepare.build import fill_store
from rnc.prepare.reading import Reading
from rnc.store import Store, StoreInfo


@dataclass(frozen=True)
class Inputs:
    sheet: Sheet
    # A table's are float32 [rows, columns], which a store would only slow down.
    samples: Store | np.ndarray
    # For each sample, its row's position in the sheet. A recording has several; a row left out, none.
    rows: np.ndarray
    # For the user: rows that were left out, and cells that the model does not know.
    notes: list[str]


def file_to_store(path: Path, roles: Roles, out: Path) -> Account:
    account = _fill(*read_file(path, roles, path.stem), out, roles.max_bad_share)
    for split in ("train", "val"):
        if not account.samples[split]:
            cause = f"{path.name}: no {split} row has a usable file."
            raise UserError("\n".join([cause, *left_out_lines(account.left_out)]))
    return account


def arrays_to_store(X: Any, y: Any, out: Path, *, groups: Any = None, **roles: Any) -> Account:
    """`roles` are fields of Roles. An array's columns are all used; a DataFrame's are chosen as a file's."""
    sheet, targets = frame_sheet(X), frame_sheet(y, "y")
    extra, count = targets.cells, targets.cells.shape[1]
    if not _has_names(pd.DataFrame(y)):
        extra = extra.set_axis(["y"] if count == 1 else [f"y{k}" for k in range(count)], axis=1)
    if len(extra) != len(sheet) or (groups is not None and np.size(groups) != len(sheet)):
        raise UserError(f"X has {len(sheet):,} rows, and y and any groups must have as many.")
    if groups is not None:
        extra = extra.assign(groups=pd.Series(np.ravel(groups)).astype("string").fillna("").to_numpy())
    while extra.columns.isin(sheet.cells.columns).any():
        extra = extra.add_suffix("_")
    defaults: dict[str, Any] = {"target": list(extra.columns[:count])}
    if groups is not None:
        defaults["group"] = extra.columns[-1]
    if not _has_names(X) or X.shape[1] == 1:
        defaults["features"] = list(sheet.cells.columns)
    if isinstance(X, pd.DataFrame):
        kinds = zip(sheet.cells.columns, X.dtypes, strict=True)
        defaults["categorical"] = [name for name, kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    parsed = Roles.parse(defaults | roles)
    sheet = replace(sheet, cells=pd.concat([sheet.cells, extra], axis=1), spelling=parsed)
    return _fill(*read_memory(sheet, parsed), out, parsed.max_bad_share)


def file_to_inputs(path: Path, info: StoreInfo, spelling: Spelling | None = None) -> Inputs:
    """Each row of the file as a sample for the model of `info`, in order."""
    return _inputs(read_sheet(path, _input_names(info), spelling or Spelling()), info)


def frame_to_inputs(X: Any, info: StoreInfo) -> Inputs:
    """A DataFrame's columns are matched by name, and an array's by position."""
    sheet, names = frame_sheet(X), _input_names(info)
    if not _has_names(X):
        if sheet.cells.shape[1] != len(names):
            raise UserError(f"X has {sheet.cells.shape[1]} columns, and the model reads {len(names)}.")
        sheet = replace(sheet, cells=sheet.cells.set_axis(names, axis=1))
    return _inputs(sheet, info)


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)


def _input_names(info: StoreInfo) -> list[str]:
    if not info.files and not info.columns:
        raise UserError(f"The model of {info.dataset} does not say how rows become its inputs.")
    return [info.files.column] if info.files else [column.name for column in info.columns]


def _inputs(sheet: Sheet, info: StoreInfo) -> Inputs:
    account, info = Account(), info.model_copy(update={"dependent_group": None})
    names = [sheet.column(name, "which the model reads") for name in _input_names(info)]
    if len(set(names)) < len(names):
        raise UserError(f"{sheet.name} lacks one of the columns {', '.join(_input_names(info))}.")
    if not info.files:
        features = read_like(sheet, dict(zip(names, info.columns, strict=True)), account)
        return Inputs(sheet, stored_rows(features), np.arange(len(sheet)), account.notes)
    rows = Rows(sheet, np.zeros((len(sheet), len(info.label_names))), np.full(len(sheet), TEST), {})
    reading = files_reading(info, rows, names[0], find_files(sheet, names[0]), account)
    store, _ = scratch_store(lambda out: _fill(reading, account, out, max_bad_share=1))
    lines = pd.Index([int(sample.partition(":")[0]) for sample in store.ids])
    return Inputs(sheet, store, sheet.cells.index.get_indexer(lines), left_out_lines(account.left_out))


def _fill(reading: Reading, account: Account, out: Path, max_bad_share: float) -> Account:
    tally = fill_store(reading, out, max_bad_share=max_bad_share)
    account.samples, account.left_out = tally.splits, tally.left_out
    return account
