"""What all settings share: strict keys, and names that stand for modules."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from types import ModuleType
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from rnc.errors import UserError

# Every package of named parts may keep its shared code under these module names.
_SHARED_MODULES = {"base", "settings", "space"}


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                context = {"key": str(key), "hint": suggest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "There is no setting '{key}'. {hint}", context)
        return values

    @classmethod
    def parse(cls, values: Any, where: str = "") -> Self:
        """Validate a user's values. The UserError names each wrong key, below the key `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UserError("\n".join(_describe(fault, where) for fault in error.errors())) from None


def _describe(fault: Any, where: str) -> str:
    path = [where, *fault["loc"], fault.get("ctx", {}).get("key", "")]
    key, message = (
        ".".join(str(part) for part in path if part != ""),
        fault["msg"].removeprefix("Value error, "),
    )
    if fault["type"] in ("unknown_key", "missing", "value_error"):
        return f"{key}: {message}"
    return f"{key}: {message.replace('Input should', 'It should')}, not {fault['input']!r}."


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them when none is near."""
    known = sorted(known)
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(known)}."


def check_name(name: str, known: Iterable[str], where: str) -> None:
    """Raise a UserError with the key `where` and a suggestion, unless `name` is known."""
    if name not in (known := list(known)):
        raise UserError(f"{where}: {name!r} is not known. {suggest(name, known)}")


def module_names(package: str) -> list[str]:
    """The names that `package` offers, found without importing them."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return sorted({m.name for m in modules if not m.name.startswith("_")} - _SHARED_MODULES)


def named_module(package: str, name: str) -> ModuleType:
    """The module for a head, encoder, objective or dataset: `named_module("rnc.heads", "dex")`."""
    if name not in (known := module_names(package)):
        raise UserError(f"{name!r} is not among the {package.rpartition('.')[2]}. {suggest(name, known)}")
    return importlib.import_module(f"{package}.{name}")
