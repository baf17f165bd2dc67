"""Settings that every dataset has."""

from typing import Annotated, ClassVar

from pydantic import Field

from rnc.settings import Settings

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
