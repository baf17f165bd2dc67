"""Joins IMDB-WIKI's face crops, which stay in their tars, to the published or the rebuilt split."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from rnc.datasets._age_split import Row, join, read_split
from rnc.datasets._images import ImageConverter
from rnc.datasets.imdb_wiki.settings import Settings
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import LeftOut, Note, Reading
from rnc.prepare.table import side_table
from rnc.store import StoreInfo

INFO = StoreInfo(
    dataset="imdb_wiki", modality="image", label_names=("age",), unit="years", dependent_group="person"
)


def read(source: Path, settings: Settings) -> Reading:
    """Raises UserError when the source lacks all of the split's images from IMDb, or from Wikipedia."""
    files = Files(source)
    rows: Iterable[Row]
    excluded: list[LeftOut] = []
    if settings.split_file:
        rows = read_split(side_table(files, settings, "split_file"))
    else:
        from rnc.datasets.imdb_wiki.rebuild import rebuild_split  # SciPy is slow to import.

        rows, excluded = rebuild_split(files)
    jobs, left_out = join(rows, files, _key, _groups, excluded)
    if absent := {_site(left.id) for left in left_out if left.damaged} - {_site(job.id) for job in jobs}:
        raise UserError(
            f"{files.path} has none of the split's images from {min(absent)}/. "
            "Set `source` to a folder with both imdb_crop.tar and wiki_crop.tar, packed or unpacked."
        )
    describe = partial(_describe, not settings.split_file)
    return Reading(INFO, jobs, ImageConverter(settings.stored_size), left_out, describe=describe)


def _key(name: str) -> str:
    """`wiki_crop/17/10000217_1981-05-05_2009.jpg`, wherever that lies in the source."""
    return "/".join(name.split("/")[-3:])


def _site(path: str) -> str:
    return _key(path).partition("/")[0]


def _groups(path: str) -> dict[str, str]:
    # IMDb's nm0000002 or Wikipedia's 10000217. Someone who is on both sites counts as two people.
    return {"person": path.rpartition("/")[2].partition("_")[0]}


def _describe(rebuilt: bool, notes: Sequence[Note], folder: Path) -> str:
    origin = "was rebuilt from imdb.mat and wiki.mat" if rebuilt else "comes from the split file"
    return (
        f"## Split\n\nThe split {origin}. It assigns images, not people. Ages come from crawled dates and "
        "some are wrong; those up to 200 are kept, as in the published split."
    )
