"""The default recipe for signals."""

from rnc.augment import signal
from rnc.augment.settings import ViewSettings
from rnc.recipes._convolutional import recipe_for
from rnc.recipes.settings import Chosen, Request
from rnc.settings import check_name
from rnc.store import Store

_RATES = {"placed_cnn1d": 1e-2, "small_cnn1d": 1e-2, "resnet1d": 2e-3}
# The encoder, and the time steps that a run is shown in all.
_BUDGETS = {"cpu": ("placed_cnn1d", 3e7), "gpu": ("resnet1d", 5e8)}
_CROP_SHARE = 0.9
# A shorter window costs a step about as much.
_SHORT_WINDOW = 512


def choose(store: Store, request: Request) -> Chosen:
    assert store.info.signal_shape
    (usual, work), steps = _BUDGETS[request.budget], store.info.signal_shape[1]
    check_name(encoder := request.encoder or usual, _RATES, "encoder")
    size, views = request.size or round(_CROP_SHARE * steps), {}
    signal.check(ViewSettings(size=size), store.info, augment=True)
    if size < steps:
        views[f"crops of {size} steps"] = ViewSettings(size=size)
    # Crops suit a label that holds at any time, and ruin one that depends on position, as in a spectrum.
    if not (request.size and views):
        views["whole windows"] = ViewSettings(size=steps, augment=False)
    shown = work / max(size, _SHORT_WINDOW)
    return recipe_for(
        store, request, encoder, views, rate=_RATES[encoder], samples_shown=shown, network=encoder
    )
