"""What is asked of a default recipe, and what it answers."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from rnc.augment.settings import ViewSettings
from rnc.settings import Settings
from rnc.subset import Selection
from rnc.training.settings import HeadRecipe, Run

# Every module that a recipe may import by its name.
NAMED_MODULES = (
    *("rnc.recipes.*", "rnc.augment.*", "rnc.encoders.*"),
    *("rnc.objectives.rnc", "rnc.objectives.supervised", "rnc.heads.l1", "rnc.heads.neighbours"),
)


class Wishes(Settings):
    """What a user may fix. Whatever is None, the recipe chooses from the data."""

    encoder: str | None = None
    epochs: PositiveInt | None = None
    # A view's side in pixels, or its length in time steps.
    size: PositiveInt | None = None


class Request(Wishes):
    # Which hardware the amount of work is sized for.
    budget: Literal["cpu", "gpu"] = "cpu"
    precision: Literal["auto", "float32"] = "auto"
    # "l1" is the same recipe and compute with an L1 loss.
    objective: Literal["rnc", "l1"] = "rnc"
    seed: NonNegativeInt = 0
    selection: Selection = Selection()


class Chosen(Settings):
    """A recipe, fitted to one store."""

    run: Run
    # By name. The run is trained on each instead of on its own, and validation picks one.
    views: dict[str, ViewSettings] = {}
    rate: PositiveFloat
    # They are fitted on the trained encoder, and validation picks one.
    heads: Annotated[tuple[str, ...], Field(min_length=1)]
    head_recipe: HeadRecipe
    description: str

    def kept(self, views: ViewSettings, head: str) -> str:
        """What validation picked, in words."""
        return "".join(
            [f"the head {head}", *(f" on {name}" for name in self.views if self.views[name] == views)]
        )
