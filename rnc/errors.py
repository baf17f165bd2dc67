"""The error that is shown without a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """A problem with the user's settings, data or machine. The message names the cause and the fix."""


@contextmanager
def exit_on_user_error(subject: str) -> Iterator[None]:
    """For a program's entry point: end with the message alone, and a status of 1."""
    try:
        yield
    except UserError as error:
        sys.exit(f"ERROR in {subject}: {error}")
