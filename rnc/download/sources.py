"""From a dataset's settings to local files: what to download, what to watch, and what the reader gets."""

import hashlib
import importlib
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rnc.datasets.settings import DatasetSettings, package
from rnc.download.addresses import has_password, is_address, shown
from rnc.download.side_files import SideFile, side_files
from rnc.errors import UserError
from rnc.prepare.walk import walk

if TYPE_CHECKING:
    from rnc.prepare.reading import Reading

__all__ = ["is_address", "listing", "obtain", "open_miniature", "open_reading", "restore", "survey"]


def listing(path: Path) -> list[list[str | int]]:
    """[name, size, modification time] of a file, or of each file below a folder."""
    files = [(name, path / name) for name in walk(path)] if path.is_dir() else [(path.name, path)]
    rows: list[list[str | int]] = []
    for name, file in files:
        status = file.stat() if file.exists() else file.lstat()
        rows.append([name, status.st_size, status.st_mtime_ns])
    return rows


def survey(settings: DatasetSettings, root: Path) -> dict[str, list[list[str | int]]]:
    """The listing of each local path among the settings. It changes when they do."""
    places = checked_places(settings)
    local = {key: listing(_local(key, place, root)) for key, place in places.items() if not is_address(place)}
    named = [row for file in settings.named_files(root) for row in listing(file)]
    return local | ({"named": named} if named else {})


def obtain(name: str, settings: DatasetSettings, root: Path, downloads: Path) -> dict[str, Any]:
    """Download what the settings give as addresses, check that the rest exists, and return a manifest."""
    from rnc.download.http import digest, fetch

    places, manifest = checked_places(settings), dict[str, Any]()
    for key, place in places.items():
        if not is_address(place):
            _local(key, place, root)
            manifest[key] = "local"
    source = _source(settings, root, downloads)

    def record(key: str, folder: Path) -> None:
        files = [
            {
                "name": file,
                "size": (folder / file).stat().st_size,
                "checksum": digest(folder / file, "sha256"),
            }
            for file in walk(folder)
        ]
        manifest[key] = {"address": shown(places[key]), "files": files}

    if is_address(settings.source):
        source.mkdir(parents=True, exist_ok=True)
        _part(name, "download").download(settings, source)
        record("source", source)
    for key, side in side_files(settings).items():
        if not is_address(places[key]):
            continue
        if copy := _copy_inside(source, side):
            print(f"{name}: the source holds {copy}, so `{key}` is not downloaded")
            manifest[key] = "in the source"
            continue
        path = _kept(key, places[key], downloads) / side.names[0]
        is_owners = places[key] == type(settings).model_fields[key].default
        try:
            fetch(places[key], path, checksum=side.checksum if is_owners else None)
        except UserError as error:
            raise UserError(f"{error} The setting is `{key}`. {side.otherwise}".strip()) from None
        record(key, path.parent)
    return manifest


def restore(
    name: str, settings: DatasetSettings, root: Path, downloads: Path, manifest: dict[str, Any]
) -> None:
    """Download again if a file of `obtain`'s manifest is gone: a manifest travels, and the files do not."""
    if not is_complete(settings, downloads, manifest):
        obtain(name, settings, root, downloads)


def is_complete(settings: DatasetSettings, downloads: Path, manifest: dict[str, Any]) -> bool:
    return all(
        (_kept(key, getattr(settings, key), downloads) / file["name"]).exists()
        for key, entry in manifest.items()
        if isinstance(entry, dict)
        for file in entry["files"]
    )


def open_reading(name: str, settings: DatasetSettings, root: Path, downloads: Path) -> "Reading":
    """Hand the reader its local files, after `obtain`. It uses no network."""
    source, paths = _source(settings, root, downloads), {}
    if not source.exists():
        raise UserError(f"{name} has not been downloaded yet: run its download stage.")
    for key, side in side_files(settings).items():
        if not is_address(place := getattr(settings, key)):
            paths[key] = str(_local(key, place, root))
        elif (path := _kept(key, place, downloads) / side.names[0]).exists() and not _copy_inside(
            source, side
        ):
            paths[key] = str(path.absolute())
    reading = _part(name, "reader").read(source, settings.below(root).model_copy(update=paths))
    return replace(reading, info=reading.info.model_copy(update={"dataset": name}))


def open_miniature(name: str, settings: DatasetSettings, folder: Path) -> "Reading":
    """Read what a generator wrote to `folder`, whatever addresses and paths the settings hold."""
    defaults = {key: type(settings).model_fields[key].default for key in side_files(settings)}
    return _part(name, "reader").read(folder, settings.model_copy(update=defaults))


def _part(name: str, part: str) -> ModuleType:
    return importlib.import_module(f"{package(name)}.{part}")


def checked_places(settings: DatasetSettings) -> dict[str, str]:
    places = {key: getattr(settings, key) for key in ("source", *side_files(settings))}
    for key, place in places.items():
        if has_password(place):
            raise UserError(
                f"`{key}` holds a password, which would be saved with the settings. "
                f"Take it out of the address of {shown(place)} and put it in ~/.netrc."
            )
    return places


def _source(settings: DatasetSettings, root: Path, downloads: Path) -> Path:
    place = checked_places(settings)["source"]
    return _kept("source", place, downloads) if is_address(place) else _local("source", place, root)


def _local(key: str, place: str, root: Path) -> Path:
    if not (path := (root / Path(place).expanduser()).absolute()).exists():
        raise UserError(f"`{key}` is {place!r}, but {path} does not exist. Give a path or an address.")
    return path


def _kept(key: str, address: str, downloads: Path) -> Path:
    """Each address has its own folder, so that another's files are never taken for its own."""
    return downloads / f"{key}-{hashlib.sha256(address.rstrip('/').encode()).hexdigest()[:8]}"


def _copy_inside(source: Path, side: SideFile) -> str | None:
    from rnc.prepare.archive import Files

    # Listing a tar means reading a header for every member, and no owner keeps a side file in one.
    return Files(source, endings=(".zip",)).find(*side.names)
