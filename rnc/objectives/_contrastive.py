"""What SimCLR and SupCon share: they differ in which samples count as one class."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from torch import Tensor

from rnc.errors import UserError
from rnc.losses.supcon import supcon_loss
from rnc.model import Model
from rnc.objectives._projection import projection_head
from rnc.objectives.base import Objective
from rnc.objectives.settings import ObjectiveSettings

PROJECTION = 128


class Contrastive(Objective, ABC):
    views = 2
    options = frozenset({"tau", "projection"})
    tau: ClassVar[float]

    def __init__(self, settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> None:
        super().__init__(settings, model, train_labels)
        self.projection = projection_head(model.encoder.dim, settings.projection or PROJECTION)

    @abstractmethod
    def classes(self, labels: Tensor) -> Tensor:
        """Integers [batch, k]. Samples whose rows are equal are each other's positives."""

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        if inputs.shape[1] < 2:
            raise UserError(f"{self.settings.name} contrasts views of a sample. Set views to 2 or more.")
        embeddings = self.projection(self.encode(inputs))
        classes = self.classes(labels).to(inputs.device, non_blocking=True)
        return {"loss": supcon_loss(embeddings, classes, self.settings.tau or self.tau)}
