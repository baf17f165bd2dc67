"""AgeDB's settings. The zip's password is not among them: see access.py."""

from typing import Annotated

from pydantic import Field, PositiveInt

from rnc.datasets.settings import DatasetSettings
from rnc.download.side_files import SideFile

_SPLIT_FILE = SideFile(("agedb.csv",), "md5:337699f354e16f24f65b8d5b35251d4d")


class Settings(DatasetSettings):
    # The zip's address, or a local zip or folder.
    source: Annotated[str, Field(min_length=1)] = "https://www.dropbox.com/s/mkjsyqytd5lcai9/AgeDB.zip?dl=1"
    # The published split: an address or a path.
    split_file: Annotated[str, Field(min_length=1), _SPLIT_FILE] = (
        "https://raw.githubusercontent.com/YyzHarry/imbalanced-regression/"
        "a6fdc45d45c04e6f5c40f43925bc66e580911084/agedb-dir/data/agedb.csv"
    )
    stored_size: PositiveInt = 256
