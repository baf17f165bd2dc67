"""Settings that every dataset has."""

from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field

from rnc.settings import Settings, module_names

Share = Annotated[float, Field(ge=0, le=1)]


class DatasetSettings(Settings):
    # The keys, beyond addresses, that decide which files are downloaded.
    selects_files: ClassVar[tuple[str, ...]] = ()

    # The owner's address, or a local archive or folder, which is only read.
    source: Annotated[str, Field(min_length=1)]
    # Whether `dvc push` uploads the store.
    push: bool = False
    # Preparing fails when a larger share of the files cannot be read.
    max_bad_share: Share = 0.05

    def below(self, root: Path) -> Self:
        """With any relative path, other than `source` and side files, made to start at `root`."""
        return self

    def named_files(self, root: Path) -> list[Path]:
        """Files outside a local source that it refers to."""
        return []


def built_in_datasets() -> list[str]:
    return [name for name in module_names("rnc.datasets") if name != "table"]


def package(dataset: str) -> str:
    """What reads the dataset. Any name but a built-in one stands for a user's own file."""
    return f"rnc.datasets.{dataset if dataset in built_in_datasets() else 'table'}"
