"""Each column's role: as the user named it, or as its name shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from rnc.datasets.table import cells
from rnc.datasets.table.account import Account
from rnc.datasets.table.ids import fewest_ids, names_an_id
from rnc.datasets.table.settings import Roles
from rnc.datasets.table.sheet import Sheet
from rnc.datasets.table.splits import SPELLINGS, read_groups
from rnc.errors import UserError

_SOLE_ROLES = ("target", "input", "split", "ignore")
_SPLIT_NAMES = ("split", "set", "subset", "partition")


@dataclass(frozen=True)
class Columns:
    """Names as the header spells them."""

    targets: tuple[str, ...]
    input: str | None
    split: str | None
    group: str | None
    # Those that may become features, and among them the ones that the user named.
    candidates: list[str]
    asked: set[str]
    categorical: tuple[str, ...]


def assign_columns(sheet: Sheet, roles: Roles, account: Account) -> Columns:
    named = _named(sheet, roles)
    asked = {*named["features"], *named["categorical"]}
    taken = {column for columns in named.values() for column in columns}
    free = [column for column in sheet.cells.columns if column not in taken]
    files, split, group = (next(iter(named[role]), None) for role in ("input", "split", "group"))
    split = split or _split_column(sheet, free)
    if not group and (owner := _owner(sheet, free)):
        if split:
            _note_shared_owners(sheet, owner, split, account)
        else:
            group = owner
    free = [column for column in free if column not in (split, group)]

    account.used |= dict.fromkeys(named["target"], "the target")
    account.used |= {split: "the split"} if split else {}
    account.used |= {group: "groups, each in one split"} if group else {}
    account.dropped |= dict.fromkeys(named["ignore"], "ignored")
    if files or roles.features:
        account.dropped |= dict.fromkeys(free, "the files are the input" if files else "not in `features`")
    usable = asked if files or roles.features else asked.union(free)
    candidates = [column for column in sheet.cells.columns if column in usable]
    return Columns(named["target"], files, split, group, candidates, asked, named["categorical"])


def _named(sheet: Sheet, roles: Roles) -> dict[str, tuple[str, ...]]:
    named, seen = {}, dict[str, str]()
    for role in (*_SOLE_ROLES, "group", "features", "categorical"):
        given = getattr(roles, role) or ()
        named[role] = tuple(
            sheet.column(n, f"`{role}`") for n in ([given] if isinstance(given, str) else given)
        )
        for column in named[role]:
            if (other := seen.get(column)) in _SOLE_ROLES:
                raise UserError(f"{sheet.name}: {column!r} is named in `{other}` and in `{role}`. Keep one.")
            seen[column] = role
    return named


def _split_column(sheet: Sheet, names: Sequence[str]) -> str | None:
    for found in filter(None, map(sheet.find, _SPLIT_NAMES)):
        if found in names and cells.categories(sheet.cells[found]).isin(list(SPELLINGS)).any():
            return found
    return None


def _owner(sheet: Sheet, names: Sequence[str]) -> str | None:
    """The coarsest id that several rows share, as a patient's visits do."""
    counts = {}
    for name in (name for name in names if names_an_id(sheet, name)):
        values = cells.categories(sheet.cells[name])
        if fewest_ids(name) <= len(values.categories) < (values.codes >= 0).sum():
            counts[name] = len(values.categories)
    return min(counts, key=counts.__getitem__, default=None)


def _note_shared_owners(sheet: Sheet, owner: str, split: str, account: Account) -> None:
    sides = sheet.cells[split].str.lower().groupby(read_groups(sheet, owner, strict=False)).nunique()
    if shared := int((sides > 1).sum()):
        account.notes.append(
            f"{split} puts {shared:,} values of {owner} in several splits, so the test error describes known "
            f"ones. To test on new ones, name {split} in `ignore`."
        )
