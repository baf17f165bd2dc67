"""How samples become views."""

from typing import Annotated

from pydantic import Field, PositiveInt

from rnc.settings import Settings

Chance = Annotated[float, Field(ge=0, le=1)]


class ViewSettings(Settings):
    # A view's side in pixels, or its length in time steps.
    size: PositiveInt
    # Without it, training sees the evaluation view.
    augment: bool = True
    # The rest applies to images. The smallest share of the area that a crop keeps:
    min_area: Annotated[float, Field(gt=0, le=1)] = 0.2
    flip: Chance = 0.5
    jitter: Chance = 0.8
    greyscale: Chance = 0.2
    # Crops keep about the image's own shape, and evaluation sees all of it, however wide or tall it is.
    stretch: bool = False
