"""What all settings share: strict keys, and names that stand for modules."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from types import ModuleType

from pydantic import BaseModel, ConfigDict

from rnc.errors import UserError

# Every package of named parts may keep its shared code under these module names.
_SHARED_MODULES = {"base", "settings"}


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them when none is near."""
    known = sorted(known)
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."


def module_names(package: str) -> list[str]:
    """The names that `package` offers, found without importing them."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted({m.name for m in modules if not m.name.startswith("_")} - _SHARED_MODULES)


def named_module(package: str, name: str) -> ModuleType:
    """The module for a head, encoder, objective or dataset: `named_module("rnc.heads", "dex")`."""
    if name not in (known := module_names(package)):
        raise UserError(f"{name!r} is not among the {package.rpartition('.')[2]}. {suggest(name, known)}")
    return importlib.import_module(f"{package}.{name}")
