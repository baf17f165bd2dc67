"""Saved models with random weights, and a record of what their encoders are shown."""

from contextlib import contextmanager

import torch

from rnc.augment.settings import ViewSettings
from rnc.encoders.base import Encoder
from rnc.heads.settings import LabelSettings
from rnc.heads.space import LabelSpace
from rnc.model import Model, ModelSpec

CPU = torch.device("cpu")


def save_model(folder, store, *, heads=("l1",), size=32, seed=0):
    torch.manual_seed(seed)
    spec = ModelSpec(
        info=store.info,
        encoder="small_cnn" if store.info.modality == "image" else "small_cnn1d",
        views=ViewSettings(size=size),
        labels=LabelSpace.fit(store.labels, LabelSettings()),
    )
    model = Model(spec)
    for name in heads:
        # Large enough for predictions to differ visibly between inputs.
        torch.nn.init.normal_(model.add_head(name).linear.weight, std=30)
    model.save(folder)
    return model


@contextmanager
def encoder_inputs():
    """Yield a dict that gathers each encoder's input batches."""
    seen = {}

    def record(module, inputs):
        if isinstance(module, Encoder):
            seen.setdefault(module, []).append(inputs[0].clone())

    with torch.nn.modules.module.register_module_forward_pre_hook(record):
        yield seen
