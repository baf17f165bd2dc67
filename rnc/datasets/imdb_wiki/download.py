"""Fetches the two tars of face crops."""

from pathlib import Path

from rnc.datasets.imdb_wiki.settings import OWNERS_ADDRESS, Settings
from rnc.download.addresses import below
from rnc.download.http import fetch

# The smaller comes first, so that a problem shows early.
CHECKSUMS = {
    "wiki_crop.tar": "md5:f536eb7f5eae229ae8f286184364b42b",
    "imdb_crop.tar": "md5:44b7548f288c14397cb7a7bab35ebe14",
}


def download(settings: Settings, folder: Path) -> None:
    is_owners = settings.source.rstrip("/") == OWNERS_ADDRESS.rstrip("/")
    for name, checksum in CHECKSUMS.items():
        fetch(below(settings.source, name), folder / name, checksum=checksum if is_owners else None)
