"""The split files that Yang et al. (2021) publish for AgeDB and IMDB-WIKI, in their DIR repository."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter

from rnc.datasets._images import LabelledFile, is_jpeg
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import Job, LeftOut
from rnc.prepare.table import Table
from rnc.store import SPLITS, Split

OLDEST = 200
_AGE: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, le=OLDEST)])


class Row(NamedTuple):
    age: int
    path: str
    split: Split


def read_split(table: Table) -> Iterator[Row]:
    """Raises UserError at the first line that is not an age, a path and a split."""
    for line, (age, path, split) in table.rows(Row._fields):
        try:
            years = _AGE.validate_python(float(age))
        except ValueError:
            raise table.error(line, f"age is {age!r}, not a whole number from 0 to {OLDEST}") from None
        if (split := split.lower()) not in SPLITS:
            raise table.error(line, f"split is {split!r}, not train, val or test")
        if not is_jpeg(path):
            raise table.error(line, f"path is {path!r}, not a JPEG's")
        yield Row(years, path.replace("\\", "/"), split)


def write_split(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Row._fields, *rows])


def join(
    rows: Iterable[Row],
    files: Files,
    key: Callable[[str], str],
    groups: Callable[[str], Mapping[str, str]],
    excluded: Sequence[LeftOut] = (),
) -> tuple[list[Job], list[LeftOut]]:
    """A job for each row whose image exists, and everything on either side that has no partner.

    `key` is the same for a row's path and its file's name. `excluded` files already have their reason.
    """
    images: dict[str, str] = {}
    jobs, left_out, done = [], list(excluded), set()
    # Where an archive lies beside its unpacked copy, the copy needs no password.
    for name in sorted(filter(is_jpeg, files.names), key=lambda name: files.member(name).encrypted):
        if (first := images.setdefault(key(name), name)) != name:
            left_out.append(LeftOut(name, "second copy", f"of {first}"))
    if not images:
        raise UserError(f"{files.path} holds no JPEG images. Point `source` at the archives or their folder.")
    for age, path, split in rows:
        if (wanted := key(path)) in done:
            left_out.append(LeftOut(path, "repeated row"))
        elif wanted not in images:
            left_out.append(LeftOut(path, "in the split, but has no image", damaged=True))
        else:
            jobs.append(
                Job(path, LabelledFile(files.member(images[wanted]), float(age), split, groups(path)))
            )
        done.add(wanted)
    done.update(key(left.id) for left in excluded)
    left_out += [LeftOut(name, "not in the split") for wanted, name in images.items() if wanted not in done]
    return jobs, left_out
