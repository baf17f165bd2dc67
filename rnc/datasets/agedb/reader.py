"""Joins AgeDB's images to the published split by the number that each name starts with."""

import re
from collections.abc import Sequence
from pathlib import Path

from rnc.datasets._age_split import join, read_split
from rnc.datasets._images import ImageConverter
from rnc.datasets.agedb.access import working_password
from rnc.datasets.agedb.settings import Settings
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import Note, Reading
from rnc.prepare.table import side_table
from rnc.store import StoreInfo

INFO = StoreInfo(
    dataset="agedb", modality="image", label_names=("age",), unit="years", dependent_group="person"
)
_NAME = re.compile(r"(?:.*/)?(?P<id>\d+)_(?P<person>[^/]*)_(?P<age>\d+)_(?P<sex>[mf])\.jpe?g", re.IGNORECASE)
# The split file has Cyrillic letters where these accents belong: code page 437 was read as 866.
ACCENTS = {"\u0412": "é", "\u0430": "á", "\u041a": "è"}


def read(source: Path, settings: Settings) -> Reading:
    """Raises UserError when the source is encrypted and the environment has no password that fits."""
    files, accents = Files(source), str.maketrans(ACCENTS)
    rows = read_split(side_table(files, settings, "split_file"))
    jobs, left_out = join(
        (row._replace(path=row.path.translate(accents)) for row in rows), files, _key, _groups
    )
    password = working_password([job.details.member for job in jobs])
    convert = ImageConverter(settings.stored_size, password)
    # Each worker loads Numba to decrypt.
    return Reading(INFO, jobs, convert, left_out, worker_megabytes=240, describe=_describe)


def _key(name: str) -> str:
    """Not the person, whose accents each unzipper spells its own way. The age exposes a renumbered copy."""
    return f"{int(match['id'])} {int(match['age'])}" if (match := _NAME.fullmatch(name)) else name


def _groups(path: str) -> dict[str, str]:
    if not (match := _NAME.fullmatch(path)):
        raise UserError(f"The split names {path!r}, but AgeDB's names are <id>_<Name>_<age>_<m|f>.jpg.")
    return {"person": match["person"].strip(), "sex": match["sex"].lower()}


def _describe(notes: Sequence[Note], folder: Path) -> str:
    return (
        "## Split\n\nThe split file assigns images, not people, so the same people are on every side of it, "
        "as the table of groups shows. A test error therefore describes new photographs of known people."
    )
