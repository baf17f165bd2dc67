"""Everything that decides a training run."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from rnc.augment.settings import ViewSettings
from rnc.heads.settings import LabelSettings
from rnc.objectives.settings import ObjectiveSettings
from rnc.settings import Settings
from rnc.subset import Selection

Rates = Annotated[tuple[PositiveFloat, ...], Field(min_length=1)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Recipe(Settings):
    """An optimiser on a cosine schedule. The defaults are the paper's."""

    epochs: PositiveInt
    batch_size: Annotated[int, Field(ge=2)]
    # The share of the learning rate that the schedule ends on.
    final_share: Annotated[float, Field(ge=0, le=1)] = 0.001
    optimiser: Literal["sgd", "adamw"] = "sgd"
    # For AdamW, the first of its betas.
    momentum: Share = 0.9
    weight_decay: NonNegativeFloat = 1e-4
    # The share of the run in which the rate rises from 0. Without it, the rate changes only once an epoch.
    warmup: Share = 0
    # The run ends on the mean of the weights over this last share of its steps.
    averaged: Share = 0


class HeadRecipe(Recipe):
    """For heads on a frozen encoder."""

    # Rates are swept by scaling the loss, which AdamW would undo.
    optimiser: Literal["sgd"] = "sgd"
    # Augmented views of each training sample whose features are computed.
    views: PositiveInt
    # All are fitted at once; validation picks the rate and the epoch.
    rates: Rates


class Search(Settings):
    """Short trial runs, of which validation picks one's learning rate."""

    rates: Rates
    epochs: PositiveInt
    # Tried with each rate, for a regulariser whose weight is not set.
    weights: tuple[PositiveFloat, ...] = ()


class Task(Settings):
    """The data, the network and the seed."""

    seed: NonNegativeInt
    encoder: str
    views: ViewSettings
    labels: LabelSettings
    selection: Selection = Selection()


class Run(Settings):
    """Training an encoder, with or without a head."""

    task: Task
    objective: ObjectiveSettings
    recipe: Recipe
    # Views of each sample in a step, where the objective's own number is not wanted.
    view_count: PositiveInt | None = None
    # "auto" trains the encoder in bfloat16 on hardware where that is faster.
    precision: Literal["auto", "float32"] = "auto"
    # About how often the run is validated, where the usual would take too much of a short run's time.
    checks: PositiveInt | None = None
    # Whether features that tell nothing apart are a result, as for a user's constant data, or a failure.
    may_collapse: bool = False

    def with_weight(self, weight: float | None) -> "Run":
        return self.model_copy(update={"objective": self.objective.model_copy(update={"weight": weight})})


class HeadsRun(Settings):
    """Fitting heads on a frozen encoder."""

    task: Task
    heads: tuple[str, ...]
    recipe: HeadRecipe
