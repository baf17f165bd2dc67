"""What `fit` and `predict` share: how a file is spelled, and options that stand for settings."""

import argparse
from collections.abc import Iterable
from typing import Any


def add_spelling(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the file is ambiguous")
    group.add_argument("--decimal", choices=".,", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--encoding", help="such as cp1252 (default: UTF-8)")
    group.add_argument("--day-first", action=argparse.BooleanOptionalAction, help="01/02/2024 is in February")
    group.add_argument("--folder", help="where relative paths start (default: the file's own folder)")


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the settings `names` that have an option which was used."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
