"""MPIIFaceGaze's settings. The edition, normalised or raw, is told from what the source holds."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from rnc.datasets.settings import DatasetSettings, Share

ADDRESS = "https://datasets.d2.mpi-inf.mpg.de/MPIIGaze/MPIIFaceGaze_normalized.zip"


class Settings(DatasetSettings):
    source: Annotated[str, Field(min_length=1)] = ADDRESS
    # Larger faces are scaled down to this side.
    stored_size: PositiveInt = 256
    # Shares of the people: 2 and 2 of the 15.
    val_share: Share = 0.13
    test_share: Share = 0.13
    # Of the split.
    seed: NonNegativeInt = 0
    # Raw edition only: some targets lie outside the screen on which they were shown.
    keep_off_screen: bool = False

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must leave people to train on")
        return self
