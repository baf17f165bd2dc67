"""Fetches the chosen cameras' zips."""

import json
import re
import tempfile
from pathlib import Path

from rnc.datasets.skyfinder.settings import Settings
from rnc.download.addresses import below, shown
from rnc.download.http import fetch
from rnc.errors import UserError

# A record's page, or its address in Zenodo's API.
_RECORD = re.compile(r"(?:/api)?/records?/(\d+)/?(?=$|\?)")


def download(settings: Settings, folder: Path) -> None:
    """Raises UserError, before any zip is fetched, when a record lacks one of the cameras."""
    names = [f"{camera}.zip" for camera in sorted(set(settings.cameras))]
    if not _RECORD.search(settings.source):
        for name in names:
            fetch(below(settings.source, name), folder / name)
        return
    offered = _record_files(_RECORD.sub(r"/api/records/\1", settings.source))
    if missing := [name for name in names if name not in offered]:
        raise UserError(
            f"{shown(settings.source)} has no {', '.join(missing)}. Change `cameras` or `source`."
        )
    for name in names:
        address, checksum = offered[name]
        fetch(address, folder / name, checksum=checksum)


def _record_files(address: str) -> dict[str, tuple[str, str]]:
    """The address and checksum of each file, by name."""
    # The record counts its visitors, so a kept copy would change the manifest on every run.
    with tempfile.TemporaryDirectory() as scratch:
        fetch(address, record := Path(scratch, "record.json"))
        try:
            files = json.loads(record.read_bytes())["files"]
            return {file["key"]: (file["links"]["self"], file["checksum"]) for file in files}
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{shown(address)} does not list its files as a Zenodo record does ({error!r}). "
                "Set `source` to the address of a folder of <camera>.zip, or to a local copy."
            ) from error
