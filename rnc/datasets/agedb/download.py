"""Fetches AgeDB's zip, which stays encrypted on disk."""

from pathlib import Path

from rnc.datasets.agedb.access import users_password
from rnc.datasets.agedb.settings import Settings
from rnc.download.http import fetch


def download(settings: Settings, folder: Path) -> None:
    """Raises UserError before any request when there is no password to open the zip with."""
    users_password()
    fetch(settings.source, folder / "AgeDB.zip")
