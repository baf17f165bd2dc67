"""How heads see the labels."""

from pydantic import PositiveFloat

from rnc.settings import Settings


class LabelSettings(Settings):
    # In the labels' unit. Without it, the training labels' range is cut into 64 bins.
    bin_width: PositiveFloat | None = None
    # The first and last bin centre of each label dimension. Without it, the training labels decide.
    ranges: tuple[tuple[float, float], ...] | None = None
    # Regress on labels with mean 0 and SD 1. The paper leaves them in their units.
    standardise: bool = False
