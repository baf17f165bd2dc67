"""Fetching either edition's zip."""

from pathlib import Path

from rnc.datasets.mpiifacegaze.settings import Settings
from rnc.download.http import fetch


def download(settings: Settings, folder: Path) -> None:
    # A fixed name, since the address of the copy on DaRUS ends in a number.
    fetch(settings.source, folder / "MPIIFaceGaze.zip")
