"""The password of AgeDB's zip. It comes from the environment, so that no saved setting holds it."""

import os
import zipfile
from collections.abc import Sequence

from rnc.errors import UserError
from rnc.prepare.member import Member
from rnc.prepare.reading import DamagedFile

VARIABLE = "RNC_AGEDB_PASSWORD"
# The miniature is encrypted as the real zip is, and gives its password away in the zip's comment.
MINIATURE_COMMENT, MINIATURE_PASSWORD = b"Generated data. Password: miniature", b"miniature"
_AES = 99
# More than one, so that a damaged member is not taken for a wrong password.
_MEMBERS_TO_TRY = 5


def users_password() -> bytes:
    if not (password := os.environ.get(VARIABLE)):
        raise UserError(
            "AgeDB's zip is encrypted. Ask its authors for the password, as "
            "https://ibug.doc.ic.ac.uk/resources/agedb/ describes, and set the environment variable "
            f"{VARIABLE}. If you have it unpacked, set datasets.agedb.source to that folder instead."
        )
    return os.fsencode(password)


def working_password(members: Sequence[Member]) -> bytes | None:
    """The password that opens `members`, or None when they need none. Raises UserError without one."""
    if not (locked := [member for member in members if member.encrypted][:_MEMBERS_TO_TRY]):
        return None
    if getattr(locked[0].place, "compress_type", None) == _AES:
        raise UserError(f"{locked[0].path} uses AES. Unpack it with 7-Zip and set `source` to the folder.")
    with zipfile.ZipFile(locked[0].path) as archive:
        password = MINIATURE_PASSWORD if archive.comment == MINIATURE_COMMENT else users_password()
    for member in locked:
        try:
            member.read(password)
        except DamagedFile:
            continue
        return password
    raise UserError(f"The password in {VARIABLE} does not open {locked[0].path}. Check it for stray spaces.")
