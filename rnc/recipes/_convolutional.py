"""The recipe that images and signals share. docs/recipes.md says how it was chosen."""

from rnc.augment.settings import ViewSettings
from rnc.heads.settings import LabelSettings
from rnc.recipes._fitting import OBJECTIVES
from rnc.recipes.settings import Chosen, Request
from rnc.store import Store
from rnc.training.settings import HeadRecipe, Recipe, Run, Task

_BATCH_SIZE = 64
_FEWEST_EPOCHS, _MOST_EPOCHS = 8, 200
_HEAD_STEPS, _MOST_HEAD_EPOCHS = 300, 50


def recipe_for(
    store: Store,
    request: Request,
    encoder: str,
    views: dict[str, ViewSettings],
    *,
    rate: float,
    samples_shown: float,
    network: str,
) -> Chosen:
    """`samples_shown` is the work for each of `views`, unless epochs are asked for."""
    samples = len(request.selection.subset(store, "train"))
    epochs = request.epochs or min(max(round(samples_shown / samples), _FEWEST_EPOCHS), _MOST_EPOCHS)
    task = Task(
        seed=request.seed,
        encoder=encoder,
        views=next(iter(views.values())),
        labels=LabelSettings(standardise=True),
        selection=request.selection,
    )
    recipe = Recipe(epochs=epochs, batch_size=_BATCH_SIZE, optimiser="adamw", weight_decay=0.05, warmup=0.1)
    objective = OBJECTIVES[request.objective]
    head_epochs = min(-(-_HEAD_STEPS * _BATCH_SIZE // samples), _MOST_HEAD_EPOCHS)
    tried = " and on ".join(views) + (", of which validation keeps one" if len(views) > 1 else "")
    return Chosen(
        run=Run(task=task, objective=objective, recipe=recipe, view_count=1, checks=4, may_collapse=True),
        views=views,
        rate=rate,
        heads=("l1", "neighbours"),
        head_recipe=HeadRecipe(
            epochs=head_epochs,
            batch_size=_BATCH_SIZE,
            weight_decay=0,
            views=1,
            rates=(0.001, 0.003, 0.01, 0.03, 0.1),
        ),
        description=f"{network}, for {epochs} epochs of AdamW on {tried}.",
    )
