"""TUAB's settings. The cleaning follows Engemann et al. (2022), as the paper does."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from rnc.datasets.settings import DatasetSettings, Share

ADDRESS = "nedc-tuh-eeg@www.isip.piconepress.com:data/tuh_eeg/tuh_eeg_abnormal/v3.0.1"
CHANNELS = (
    *("Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2", "F7", "F8"),
    *("T3", "T4", "T5", "T6", "A1", "A2", "Fz", "Cz", "Pz"),
)


class Settings(DatasetSettings):
    source: Annotated[str, Field(min_length=1)] = ADDRESS
    # Shares of the patients.
    val_share: Share = 0.1
    test_share: Share = 0.1
    # Of the split and of autoreject.
    seed: NonNegativeInt = 0
    # The corpus writes 999 for 90 or older. None leaves these patients out.
    age_of_999: Annotated[float, Field(ge=90, le=120)] | None = None

    # Electrodes of the 10-05 system, in the order stored. Case, "EEG " and "-REF" are ignored.
    channels: Annotated[tuple[str, ...], Field(min_length=1)] = CHANNELS
    # Only this much of a recording is read, which bounds a worker's memory. None reads all of it.
    max_seconds: PositiveFloat | None = 1800
    # The edges of the band-pass. None leaves that side open.
    low_hz: PositiveFloat | None = 0.1
    high_hz: PositiveFloat | None = 49
    sampling_rate: PositiveFloat = 200
    window_seconds: PositiveFloat = 10
    # A channel that spans less than this in a window is dead there, and is interpolated. 0 turns this off.
    dead_microvolts: NonNegativeFloat = 0.5
    autoreject: bool = True
    autoreject_folds: Annotated[int, Field(ge=3)] = 5
    # The grid that autoreject searches; None is its own. The most channels to repair in a window:
    autoreject_interpolate: Annotated[tuple[PositiveInt, ...], Field(min_length=1)] | None = None
    # The share of bad channels at which a window is dropped:
    autoreject_consensus: Annotated[tuple[Share, ...], Field(min_length=1)] | None = None
    average_reference: bool = True

    @property
    def window_steps(self) -> int:
        return round(self.window_seconds * self.sampling_rate)

    @property
    def min_windows(self) -> int:
        """The fewest windows from which a recording can be cleaned."""
        return self.autoreject_folds if self.autoreject else 1

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.low_hz and self.high_hz and self.low_hz >= self.high_hz:
            raise ValueError("low_hz must be below high_hz")
        if max(self.low_hz or 0, self.high_hz or 0) >= self.sampling_rate / 2:
            raise ValueError("low_hz and high_hz must be below half the sampling_rate")
        if self.window_steps < 2 or abs(self.window_steps - self.window_seconds * self.sampling_rate) > 1e-6:
            raise ValueError("window_seconds times sampling_rate must be a whole number of at least 2")
        if self.max_seconds and self.max_seconds < self.min_windows * self.window_seconds:
            raise ValueError(f"max_seconds must hold {self.min_windows} windows of window_seconds")
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must leave patients to train on")
        return self

    @model_validator(mode="after")
    def _check_channels(self) -> Self:
        count = len(self.channels)
        if len({electrode(name) for name in self.channels}) < count:
            raise ValueError("channels names an electrode twice")
        if self.average_reference and count < 2:
            raise ValueError("the average reference of one channel is zero: set average_reference to false")
        if self.autoreject and count < 5:
            raise ValueError("autoreject needs at least 5 channels: name more, or set autoreject to false")
        repairs, consensus = self.autoreject_interpolate or (1,), self.autoreject_consensus or (1,)
        if self.autoreject and max(consensus) * count <= min(repairs):
            raise ValueError("autoreject_consensus must stand for more channels than autoreject_interpolate")
        return self


def electrode(label: str) -> str:
    """What "EEG FP1-REF", "EEG Fp1" and "Fp1" have in common."""
    return label.strip().upper().removeprefix("EEG ").removesuffix("-REF")
