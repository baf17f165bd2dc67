"""Fetching the normal recordings from the owner's server."""

import os
from pathlib import Path

from rnc.datasets.tuab.settings import Settings
from rnc.download.rsync import AccessDenied, sync
from rnc.errors import UserError

KEY_VARIABLE = "RNC_TUAB_SSH_KEY"
_HOW_TO_GET_ACCESS = (
    "To get access, send the TUH EEG corpus's signed form to help@nedcdata.org, who will register your ssh "
    f"key. Then set {KEY_VARIABLE} to the path of the private key (if it has a passphrase, load it with "
    "ssh-add too). If you have a copy already, set datasets.tuab.source to its folder."
)


def download(settings: Settings, folder: Path) -> None:
    """Raises UserError at once if the environment names no key."""
    key = os.environ.get(KEY_VARIABLE)
    if not key:
        raise UserError(f"TUAB needs an ssh key, and {KEY_VARIABLE} is not set. {_HOW_TO_GET_ACCESS}")
    # pathlib's versions raise with the value in the message, and the value may be the key itself.
    key = os.path.expanduser(key)  # noqa: PTH111
    if not os.path.isfile(key):  # noqa: PTH113
        raise UserError(f"{KEY_VARIABLE} is not the path of a file. {_HOW_TO_GET_ACCESS}")
    try:
        sync(settings.source, folder, key=Path(key), exclude=["abnormal/"])
    except AccessDenied as error:
        raise UserError(f"{error}\n{_HOW_TO_GET_ACCESS}") from None
