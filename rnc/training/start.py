"""The model that a run starts from."""

import torch

from rnc.errors import UserError
from rnc.heads.space import LabelSpace
from rnc.model import Model, ModelSpec
from rnc.subset import Subset
from rnc.training.settings import Task


def starting_model(task: Task, train: Subset, start: Model | None, device: torch.device) -> Model:
    """A model without heads: seeded or pretrained weights, or a copy of the encoder of `start`."""
    # torch.manual_seed would also reseed GPUs that this run does not use.
    torch.default_generator.manual_seed(task.seed)
    if device.type == "cuda":
        with torch.cuda.device(device):
            torch.cuda.manual_seed(task.seed)
    space = LabelSpace.fit(train.labels, task.labels)
    model = Model(ModelSpec(info=train.store.info, encoder=task.encoder, views=task.views, labels=space))
    if start is None:
        model.encoder.prepare(train)
    elif start.spec.encoder != task.encoder:
        raise UserError(f"A {task.encoder} encoder cannot start from a trained {start.spec.encoder}.")
    else:
        model.encoder.load_state_dict(start.encoder.state_dict())
    return model.to(device)
