"""The entry point. A command is a module here with `add_arguments(parser)` and `run(arguments)`.

A command imports its libraries inside `run`, so that help and mistakes in the arguments come at once.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from rnc.cli._install import naming_missing_libraries
from rnc.errors import exit_on_user_error
from rnc.progress import hide_bars

_COMMANDS = {
    "fit": "train a model on a CSV or TSV file",
    "predict": "print a model's predictions for a CSV or TSV file",
    "init": "write a workspace for the DVC pipeline",
}


def main(words: Sequence[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    parser = argparse.ArgumentParser(prog="rnc", description="Regression with Rank-N-Contrast.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in words[:1]:
            import_module(f"rnc.cli.{name}").add_arguments(command)
    arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The locale's encoding may lack a character of the user's data.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with exit_on_user_error(f"rnc {arguments.command}"), hide_bars(not sys.stderr.isatty()):
            _run(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)


def _run(arguments: argparse.Namespace) -> None:
    with naming_missing_libraries():
        import_module(f"rnc.cli.{arguments.command}").run(arguments)
    sys.stdout.flush()
