"""The default recipe for tables. docs/tables.md compares it with gradient boosting."""

import math

from rnc.augment.settings import ViewSettings
from rnc.encoders.settings import check_encoder
from rnc.errors import UserError
from rnc.heads.settings import LabelSettings
from rnc.objectives.settings import ObjectiveSettings
from rnc.recipes._fitting import OBJECTIVES
from rnc.recipes.settings import Chosen, Request
from rnc.store import Store
from rnc.training.settings import HeadRecipe, Recipe, Run, Task

_OBJECTIVES = OBJECTIVES | {"rnc": ObjectiveSettings(name="rnc", head="l1", weight=0.3)}
_BATCH_SIZE = 128
# A table gets _EPOCHS, as far as that gives this many steps. Every row is seen at least once.
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 20, 1800, 8000
_MOST_EPOCHS = 200
_HEAD_STEPS, _MOST_HEAD_EPOCHS = 300, 20


def choose(store: Store, request: Request) -> Chosen:
    if request.size:
        raise UserError("size is the size of an image's or a signal's views. A table has none: unset it.")
    encoder = request.encoder or "table_mlp"
    check_encoder(encoder, "encoder")
    batches = max(len(request.selection.subset(store, "train")) // _BATCH_SIZE, 1)
    steps = min(max(_EPOCHS * batches, _FEWEST_STEPS), _MOST_STEPS)
    views, labels = ViewSettings(size=1, augment=False), LabelSettings(standardise=True)
    task = Task(seed=request.seed, encoder=encoder, views=views, labels=labels, selection=request.selection)
    recipe = Recipe(
        epochs=request.epochs or min(math.ceil(steps / batches), _MOST_EPOCHS),
        batch_size=_BATCH_SIZE,
        optimiser="adamw",
        weight_decay=0.2,
        warmup=0.05,
        averaged=0.3,
    )
    head_epochs = min(math.ceil(_HEAD_STEPS / batches), _MOST_HEAD_EPOCHS, recipe.epochs)
    objective = _OBJECTIVES[request.objective]
    return Chosen(
        run=Run(task=task, objective=objective, recipe=recipe, view_count=1, may_collapse=True),
        rate=5e-3,
        heads=("neighbours",),
        head_recipe=HeadRecipe(
            epochs=head_epochs, batch_size=_BATCH_SIZE, weight_decay=0, views=1, rates=(0.001, 0.01, 0.1)
        ),
        description=f"{encoder} for {recipe.epochs} epochs of AdamW, then a nearest-neighbour head.",
    )
