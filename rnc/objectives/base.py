"""What every objective is: a way to turn a model and a batch into a loss."""

from typing import ClassVar, cast

import numpy as np
from torch import Tensor, nn

from rnc.distributed.batch_norm import normalise_globally
from rnc.distributed.workers import ALONE, Workers
from rnc.encoders.base import Encoder
from rnc.errors import UserError
from rnc.heads.base import Head
from rnc.model import Model
from rnc.objectives.settings import ObjectiveSettings
from rnc.settings import named_module


class Objective(nn.Module):
    """Holds the model and all else that a method trains or tracks, so its state_dict resumes a run.

    `forward(inputs [batch, views, C, ...], labels [batch, k])` gives named scalars, of which "loss" is
    minimised. `labels` are on the host, where looking at them makes no GPU wait. Randomness comes from
    torch's global generator.

    After `spread`, `inputs` are only this worker's share. `labels`, and the features that `encode` gives,
    are the whole batch's, so whatever is computed from those needs no thought for the other workers.
    """

    # The method's own number of views per sample.
    views: ClassVar[int] = 1
    # The fields of ObjectiveSettings that the method reads.
    options: ClassVar[frozenset[str]] = frozenset()
    needs_head: ClassVar[bool] = False

    def __init__(self, settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> None:
        super().__init__()
        if unread := settings.model_dump(exclude_defaults=True).keys() - self.options - {"name"}:
            raise UserError(f"The objective {settings.name} has no {' or '.join(sorted(unread))}. Unset it.")
        if self.needs_head and not settings.head:
            raise UserError(f"The objective {settings.name} needs a head, such as l1.")
        self.settings = settings
        self.model = model
        self.workers, self.batch_size = ALONE, 0
        if settings.head:
            model.add_head(settings.head)

    @property
    def head(self) -> Head:
        assert self.settings.head
        return cast(Head, self.model.heads[self.settings.head])

    def spread(self, workers: Workers, batch_size: int) -> None:
        """From now on, `workers` share batches of `batch_size` samples."""
        self.workers, self.batch_size = workers, batch_size
        for encoder in (module for module in self.modules() if isinstance(module, Encoder)):
            normalise_globally(encoder, workers)

    def encode(self, inputs: Tensor, encoder: Encoder | None = None) -> Tensor:
        """[batch, views, dim] features. All views share one pass, and so their batch statistics."""
        features = (encoder or self.model.encoder)(inputs.flatten(0, 1)).unflatten(0, inputs.shape[:2])
        return self.workers.join(features, self.batch_size)

    def head_losses(self, features: Tensor, labels: Tensor) -> Tensor:
        """The head's [batch * views] losses on [batch, views, dim] features."""
        return self.head.loss(self.head(features.flatten(0, 1)), per_view(labels, features))

    def for_distance(self, labels: Tensor) -> Tensor:
        """Labels as the losses' label distances take them: angles in radians, and several targets alike."""
        space = self.model.spec.labels
        if self.model.spec.info.label_distance == "angular":
            return labels.deg2rad()
        if space.standardise and len(space.axes) > 1:
            return labels / labels.new_tensor([axis.scale for axis in space.axes])
        return labels

    def after_step(self, progress: float) -> None:
        """Called after each step of the optimiser, with the share of the run that is done."""

    def after_epoch(self) -> None:
        """Called after each epoch's last step."""


def per_view(values: Tensor, features: Tensor) -> Tensor:
    """Each sample's `values` once per view, in the order of `features.flatten(0, 1)` and on their device."""
    return values.to(features.device, non_blocking=True).repeat_interleave(features.shape[1], 0)


def build_objective(settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> Objective:
    """The objective on the model's device. It adds `settings.head`, if there is one, to the model."""
    build = named_module("rnc.objectives", settings.name).build
    return build(settings, model, train_labels).to(model.device)
