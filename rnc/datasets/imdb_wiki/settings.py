"""IMDB-WIKI's settings."""

from typing import Annotated

from pydantic import Field, PositiveInt

from rnc.datasets.settings import DatasetSettings
from rnc.download.side_files import SideFile

OWNERS_ADDRESS = "https://data.vision.ee.ethz.ch/cvl/rrothe/imdb-wiki/static/"
_SPLIT_FILE = SideFile(
    ("imdb_wiki.csv",),
    "git:c1512e3da0de9076a0793b982c9a74cd872c0d8b",
    otherwise="With `split_file` set to null, the split is rebuilt from the .mat files.",
)


class Settings(DatasetSettings):
    # The address of the folder with imdb_crop.tar and wiki_crop.tar, or a local one; unpacked will do.
    source: Annotated[str, Field(min_length=1)] = OWNERS_ADDRESS
    # The published split: an address or a path. Null rebuilds it from imdb.mat and wiki.mat.
    split_file: Annotated[str | None, Field(min_length=1), _SPLIT_FILE] = (
        "https://raw.githubusercontent.com/YyzHarry/imbalanced-regression/"
        "a6fdc45d45c04e6f5c40f43925bc66e580911084/imdb-wiki-dir/data/imdb_wiki.csv"
    )
    stored_size: PositiveInt = 256
