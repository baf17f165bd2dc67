"""SkyFinder's settings."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from rnc.datasets.settings import DatasetSettings
from rnc.download.side_files import SideFile

# fmt: off
CAMERAS = (
    65, 75, 162, 204, 260, 623, 684, 858, 861, 1093, 3297, 3395, 3396, 3837, 3888, 4181, 4232, 4584,
    4679, 4795, 4801, 5020, 5021, 6798, 7211, 7233, 7371, 8438, 8733, 8887, 8953, 9112, 9291, 9483,
    9708, 9730, 10066, 10870, 10917, 11160, 11331, 17218, 17244, 18590, 19106, 19306, 19388, 19834,
    21444, 21510, 21511, 22788, 24325,
)
# fmt: on

_TABLE = SideFile(("complete_table_with_mcr.csv", "labels.csv"), "size:92389332")
Hour = Annotated[int, Field(ge=0, le=23)]
HeldOutShare = Annotated[float, Field(gt=0, lt=1)]


class Settings(DatasetSettings):
    selects_files = ("cameras",)

    # A Zenodo record, the address of a folder of <camera>.zip, or a local folder or zip.
    source: Annotated[str, Field(min_length=1)] = "https://zenodo.org/api/records/5884485"
    # The temperatures: an address or a path.
    table: Annotated[str, Field(min_length=1), _TABLE] = (
        "https://cs.valdosta.edu/~rpmihail/skyfinder/analysis/complete_table_with_mcr.csv"
    )
    cameras: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] = CAMERAS
    # The first and last local hour to keep: [10, 11] is 10:00 to 11:59, and [22, 3] spans midnight.
    hours: tuple[Hour, Hour] | None = None
    # Camera 19834 prints the temperature on its frames, where a network can read it.
    keep_printed_labels: bool = False
    # Shares of each camera's days.
    val_share: HeldOutShare = 0.1
    test_share: HeldOutShare = 0.1
    split_seed: NonNegativeInt = 0
    stored_size: PositiveInt = 256

    @model_validator(mode="after")
    def _leave_days_to_train_on(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must add up to less than 1")
        return self
