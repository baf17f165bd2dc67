"""The host's paths that a container sees. Each keeps its place, so a path means the same on both sides."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

# A dataset may name a million files, and each mount slows the container's start.
MOST_MOUNTS = 64


@dataclass(frozen=True)
class Bind:
    source: Path
    writable: bool

    def option(self, place: Path) -> str:
        """Both engines read the value as a row of CSV, so a path may hold any character."""
        row, flags = io.StringIO(), [] if self.writable else ["readonly"]
        csv.writer(row).writerow(["type=bind", f"source={self.source}", f"target={place}", *flags])
        return "--mount=" + row.getvalue().removesuffix("\r\n")


class Mounts:
    def __init__(self) -> None:
        self.places: dict[Path, Bind] = {}
        self._searched: set[Path] = set()

    def writable(self, path: Path) -> None:
        """If `path` does not exist yet, the folder in which it will be made."""
        path = next(step for step in (path.absolute(), *path.absolute().parents) if step.exists())
        if not self.can_write(place := self._place(path)):
            self.places[place] = Bind(path.resolve(), writable=True)

    def read_only(self, *paths: Path) -> None:
        """With whatever their links lead to, and even inside a writable folder.

        Folders stand in for paths that are too many. A missing path is left for the stage to report.
        """
        for path in _few(paths):
            place = self._place(path)
            if os.access(path, os.F_OK) and (self.can_write(place) or not self.shows(place)):
                self.places.setdefault(place, Bind(path.resolve(), writable=False))
        self.follow_links(*paths)

    def follow_links(self, *paths: Path) -> None:
        """Show whatever the links at and below `paths` lead to."""
        targets = {self._place(link) for path in paths for link in self._links(path) if link.exists()}
        for target in _few(target for target in targets if not self.shows(target)):
            self.places[target] = Bind(target.resolve(), writable=False)
        # A folder that has just been mounted may show that a target is itself a link.
        if hidden := [target for target in targets if not self.shows(self._place(target))]:
            self.follow_links(*hidden)

    def shows(self, place: Path) -> bool:
        return self._holder(place) is not None

    def can_write(self, place: Path) -> bool:
        return (holder := self._holder(place)) is not None and holder.writable

    def options(self) -> list[str]:
        return [self.places[place].option(place) for place in sorted(self.places)]

    def _holder(self, place: Path) -> Bind | None:
        return next((self.places[step] for step in (place, *place.parents) if step in self.places), None)

    def _place(self, path: Path) -> Path:
        """Where a container looks for `path`: it sees the links in mounted folders, and no others."""
        parts = path.absolute().parts
        place = Path(parts[0])
        for name in parts[1:]:
            place = place.parent if name == ".." else place / name
            # A link that leads nowhere, or in a circle, does not exist.
            if self.shows(place) and place not in self.places and _is_link(place) and place.exists():
                place = self._place(place.parent / place.readlink())
        return place

    def _links(self, path: Path) -> Iterator[Path]:
        if _is_link(path):
            yield path
        if not os.access(path, os.R_OK) or not path.is_dir() or (real := path.resolve()) in self._searched:
            return
        self._searched.add(real)
        with os.scandir(path) as entries:
            below = [Path(entry) for entry in entries if not entry.is_file(follow_symlinks=False)]
        for entry in below:
            yield from self._links(entry)


def _is_link(path: Path) -> bool:
    return os.path.islink(path)  # noqa: PTH114 (pathlib's version raises where it may not look.)


def _few(paths: Iterable[Path]) -> list[Path]:
    """While there are too many, the deepest give way to their folders."""
    few = {path.absolute() for path in paths}
    while len(few) > MOST_MOUNTS:
        depth = max(len(path.parts) for path in few)
        few = {path.parent if len(path.parts) == depth else path for path in few}
    return sorted(few)
