"""What a user can say about their own file."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from rnc import settings
from rnc.datasets.settings import DatasetSettings, Share
from rnc.download.addresses import is_address

STORED_SIZE = 256


def _listed(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    # YAML reads a column named 2024 as a number.
    return [str(item) if isinstance(item, int) else item for item in values]


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Spelling(settings.Settings):
    """How a file is written, for when it does not show that itself."""

    decimal: Literal[".", ","] | None = None
    # Without it: UTF-8, UTF-16 or UTF-32.
    encoding: str | None = None
    # Whether 01/02/2024 is in February.
    day_first: bool | None = None
    # Where relative paths start. Without it, in the file's own folder.
    folder: str | None = None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            " ".encode(encoding or "utf-8")  # It refuses codecs such as hex, which `lookup` takes.
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding. Western Windows uses cp1252.") from None


class Roles(Spelling):
    """What each column is for."""

    target: Annotated[Names, Field(min_length=1)]
    unit: str = "target units"
    # A column of paths to images, EDF or .npy files. Without it, the other columns are the features.
    input: str | None = None
    # Exactly these columns, even if one looks like an id.
    features: Names = ()
    ignore: Names = ()
    # Features that are categories, although they look like numbers or ids.
    categorical: Names = ()

    # A column of train, val and test. One with a name such as "split" is found without this.
    split: str | None = None
    # Rows with one value in this column stay in one split.
    group: str | None = None
    val_share: Annotated[Share, Field(gt=0)] = 0.15
    test_share: Share = 0.15
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    stored_size: PositiveInt = STORED_SIZE
    # Of EDF files. Without it, those that all training recordings have.
    channels: Names = ()
    # The time steps of a stored window, and the most windows of one recording.
    window: PositiveInt | None = None
    max_windows: PositiveInt = 64
    max_bad_share: Share = 0.05

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must leave rows to train on")
        if self.input and (self.features or self.categorical):
            raise ValueError("give either input or features and categorical: a model reads files or columns")
        if not self.input and (self.channels or self.window):
            raise ValueError("channels and window are for recordings: name their column in input")
        return self


class Settings(Roles, DatasetSettings):
    """The file's block in params.yaml. `source` is its path."""

    selects_files = ("target", "input", "folder", "encoding")

    @model_validator(mode="after")
    def _check_block(self) -> Self:
        if is_address(self.source):
            raise ValueError("source must be a local CSV or TSV file: download it first")
        if not self.test_share:
            raise ValueError("the studies need a test_share above 0")
        return self

    def below(self, root: Path) -> Self:
        return self.model_copy(update={"folder": self.folder and str(root / Path(self.folder).expanduser())})

    def named_files(self, root: Path) -> list[Path]:
        if not self.input:
            return []
        from rnc.datasets.table.paths import listed_files  # pandas is slow to import.

        return listed_files(root / Path(self.source).expanduser(), self.input, self.below(root))
