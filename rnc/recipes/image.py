"""The default recipe for images. It downloads weights only for an encoder that is asked for."""

from typing import NamedTuple

from torch import nn

from rnc.augment.settings import ViewSettings
from rnc.encoders._timm import tried_network
from rnc.encoders.settings import TIMM
from rnc.errors import UserError
from rnc.recipes._convolutional import recipe_for
from rnc.recipes.settings import Chosen, Request
from rnc.store import Store


class _Start(NamedTuple):
    rate: float
    size: int
    samples_shown: int


_LARGEST_SIZE = 1024
_SMALL = ("fine_cnn", "small_cnn")
_FROM_RANDOM = dict.fromkeys(_SMALL, _Start(1e-2, 48, 50_000)) | {"resnet18": _Start(2e-3, 128, 400_000)}
_PRETRAINED = {"cpu": _Start(1e-3, 96, 12_000), "gpu": _Start(1e-3, 224, 100_000)}
# As is usual for transformers, which a higher rate makes forget what they know.
_RATE_WITHOUT_BATCH_NORM = 1e-4


def choose(store: Store, request: Request) -> Chosen:
    if request.size and request.size > _LARGEST_SIZE:
        raise UserError(f"size: views have at most {_LARGEST_SIZE} px a side, not {request.size}.")
    if request.encoder in (None, *_SMALL):
        encoder = request.encoder or ("fine_cnn" if request.budget == "cpu" else "resnet18")
        start, network = _FROM_RANDOM[encoder], f"{encoder} from random weights"
    else:
        name, start = str(request.encoder).removeprefix(TIMM), _PRETRAINED[request.budget]
        layers = tried_network(name, request.size or start.size).modules()
        if not any(isinstance(layer, nn.BatchNorm2d) for layer in layers):
            start = start._replace(rate=_RATE_WITHOUT_BATCH_NORM)
        encoder, network = TIMM + name, f"{name} from its pretrained weights on the Hugging Face Hub"
    # Flips and colour changes would contradict many labels. Even crops harm some, as with a fixed camera.
    crops = ViewSettings(
        size=request.size or start.size, min_area=0.8, flip=0, jitter=0, greyscale=0, stretch=True
    )
    views = {"crops": crops, "whole images": crops.model_copy(update={"augment": False})}
    network = f"{network}, at {crops.size} px"
    return recipe_for(
        store, request, encoder, views, rate=start.rate, samples_shown=start.samples_shown, network=network
    )
