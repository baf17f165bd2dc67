"""The error that is shown without a traceback."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_OUT_OF_SPACE = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))


class UserError(Exception):
    """A problem with the user's settings, data or machine. The message names the cause and the fix."""


@contextmanager
def naming_a_full_disk(what: object) -> Iterator[None]:
    """Turn a lack of space, met while writing `what`, into a UserError."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        # By its text: HDF5 and safetensors wrap the system's error in types of their own.
        if cause := next((cause for cause in _OUT_OF_SPACE if cause in str(error)), None):
            raise UserError(f"Could not write {what}: {cause}. Free some space, and run again.") from None
        raise


@contextmanager
def exit_on_user_error(subject: str) -> Iterator[None]:
    """For a program's entry point: end with the message alone, and a status of 1."""
    try:
        with naming_a_full_disk("a file"):
            yield
    except UserError as error:
        sys.exit(f"ERROR in {subject}: {error}")
