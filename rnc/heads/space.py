"""Where the training labels lie, and the bins that cover them."""

import math
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from rnc.errors import UserError
from rnc.heads.settings import LabelSettings
from rnc.settings import Settings

DEFAULT_BINS = 64
MAX_BINS = 10_000
# A range that overshoots a centre by less than this share of a bin is rounding, and gets no further bin.
_SLACK = 1e-6


class Bins(Settings):
    """Equal bins, centred on first, first + width, and so on. The end bins take every label beyond them."""

    first: float
    width: PositiveFloat
    count: PositiveInt

    @classmethod
    def covering(cls, low: float, high: float, width: float, through: float) -> Self:
        """At least two bins whose centres reach from `low` to `high`, on a grid that passes `through`."""
        if not (high - low) / width < MAX_BINS:
            raise UserError(
                f"Labels from {low:g} to {high:g} need {(high - low) / width:.3g} bins of width {width:g}, "
                f"and at most {MAX_BINS} are allowed. Raise bin_width, or unset it and set standardise."
            )
        first = through - width * math.ceil((through - low) / width - _SLACK)
        return cls(first=first, width=width, count=max(2, math.ceil((high - first) / width - _SLACK) + 1))

    @property
    def last(self) -> float:
        return self.first + self.width * (self.count - 1)


class Axis(Settings):
    """One label dimension: its bins, and the training labels' mean and SD."""

    bins: Bins
    centre: float
    scale: PositiveFloat


class LabelSpace(Settings):
    axes: tuple[Axis, ...]
    standardise: bool = False

    @classmethod
    def fit(cls, train_labels: np.ndarray, settings: LabelSettings) -> Self:
        """The space of [samples, k] labels. Raises UserError if they or the settings give no usable bins."""
        labels = np.asarray(train_labels, np.float64)
        if labels.ndim != 2 or not labels.size or not np.isfinite(labels).all():
            raise UserError(f"Training labels must be finite and of shape [samples, k]; got {labels.shape}.")
        ranges = (None,) * labels.shape[1] if settings.ranges is None else settings.ranges
        if len(ranges) != labels.shape[1]:
            raise UserError(
                f"ranges needs one range per label dimension: {labels.shape[1]}, not {len(ranges)}."
            )
        axes = (_fit_axis(c, r, settings.bin_width) for c, r in zip(labels.T, ranges, strict=True))
        return cls(axes=tuple(axes), standardise=settings.standardise)

    def unit(self, axis: Axis) -> float:
        """What a binned method's constants count in. With `standardise`, a bin: the unit is arbitrary."""
        return axis.bins.width if self.standardise else 1.0


def _fit_axis(labels: np.ndarray, limits: tuple[float, float] | None, width: float | None) -> Axis:
    values, counts = np.unique(labels, return_counts=True)
    low, high = limits or (float(values[0]), float(values[-1]))
    if limits and low >= high:
        raise UserError(f"Each of ranges must go from low to high; got {limits}.")
    # Constant labels have no spread. A tiny one keeps every head's prediction at the constant.
    tiny = 1e-6 * (abs(values[0]) or 1.0)
    # A centre on the commonest label puts whole-numbered labels on centres, despite a few fractional ones.
    through = values[counts.argmax()] if width and not limits else low
    bins = Bins.covering(low, high, width or (high - low) / (DEFAULT_BINS - 1) or tiny, through)
    return Axis(bins=bins, centre=labels.mean(), scale=labels.std() if len(values) > 1 else tiny)
