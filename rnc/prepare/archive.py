"""One read-only view of a folder, a zip or a tar. Nothing is extracted, so no name can write anywhere."""

import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from rnc.errors import UserError
from rnc.prepare.member import Member
from rnc.prepare.walk import is_clutter, walk


class Files:
    """The files at `path`. Those of an archive in a folder are named like `858.zip/858/frame.jpg`.

    Only archives with these `endings` are looked into. Raises UserError when the path is missing
    or an archive cannot be listed.
    """

    def __init__(self, path: Path, endings: tuple[str, ...] = (".zip", ".tar")) -> None:
        self.path = path = Path(path).absolute()
        # A loose file needs no entry of its own, which matters with half a million of them.
        self._members: dict[str, Member | None] = {}
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if not path.is_dir():
            self._members.update(_archived(path))
        else:
            for name in walk(path):
                if name.lower().endswith(endings):
                    self._members.update((f"{name}/{inner}", m) for inner, m in _archived(path / name))
                else:
                    self._members[name] = None
        self.names: list[str] = sorted(self._members)

    def member(self, name: str) -> Member:
        return self._members[name] or Member(self.path / name)

    def read(self, name: str) -> bytes:
        return self.member(name).read()

    def open(self, name: str) -> IO[bytes]:
        return self.member(name).open()

    def find(self, *base_names: str) -> str | None:
        """The least nested file with the first of these base names that occurs."""
        for base in base_names:
            if found := [name for name in self.names if name == base or name.endswith(f"/{base}")]:
                return min(found, key=lambda name: name.count("/"))
        return None


def _archived(path: Path) -> Iterator[tuple[str, Member]]:
    try:
        for name, member in _zipped(path) if path.suffix.lower() == ".zip" else _tarred(path):
            name = name.replace("\\", "/").removeprefix("./")
            if not is_clutter(name):
                yield name, member
    except (zipfile.BadZipFile, tarfile.TarError, OSError, ValueError, NotImplementedError) as error:
        raise UserError(
            f"{path} is not a whole zip or uncompressed tar ({error}). "
            "Fetch it again, or unpack it and use the folder as the source."
        ) from error


def _zipped(path: Path) -> Iterator[tuple[str, Member]]:
    with zipfile.ZipFile(path) as archive:
        return ((entry.filename, Member(path, entry)) for entry in archive.infolist() if not entry.is_dir())


def _tarred(path: Path) -> Iterator[tuple[str, Member]]:
    with tarfile.open(path, "r:") as archive:
        while entry := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # Or it keeps every header.
            if entry.isfile():
                yield entry.name, Member(path, (entry.offset_data, entry.size))
        # tarfile takes a damaged header for the end, which would hide every file after it.
        with path.open("rb") as file:
            file.seek(archive.offset)
            if any(file.read(tarfile.BLOCKSIZE)):
                raise tarfile.ReadError(f"the header at byte {archive.offset:,} is damaged")
