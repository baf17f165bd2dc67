"""The default recipe for signals."""

from rnc.augment.settings import ViewSettings
from rnc.heads.settings import LabelSettings
from rnc.recipes._fitting import OBJECTIVES
from rnc.recipes.settings import Chosen, Request
from rnc.store import Store
from rnc.training.settings import HeadRecipe, Recipe, Run, Task


def choose(store: Store, request: Request) -> Chosen:
    encoder = request.encoder or "small_cnn1d"
    assert store.info.signal_shape
    views = ViewSettings(size=request.size or max(round(0.8 * store.info.signal_shape[1]), 1))
    labels = LabelSettings(standardise=True)
    task = Task(seed=request.seed, encoder=encoder, views=views, labels=labels, selection=request.selection)
    recipe = Recipe(
        epochs=request.epochs or 15, batch_size=64, optimiser="adamw", weight_decay=0.05, warmup=0.1
    )
    return Chosen(
        run=Run(task=task, objective=OBJECTIVES[request.objective], recipe=recipe, view_count=1),
        rate=1e-3,
        heads=("l1",),
        head_recipe=HeadRecipe(epochs=20, batch_size=64, weight_decay=0, views=1, rates=(0.001, 0.01, 0.1)),
        description=f"{encoder} on {views.size}-step views, for {recipe.epochs} epochs of AdamW.",
    )
