"""Rank-N-Contrast (Zha et al. 2023): alone, or as a regulariser beside a head's loss."""

import numpy as np
from torch import Tensor, nn

from rnc.errors import UserError
from rnc.losses.rnc.criterion import RnCLoss
from rnc.model import Model
from rnc.objectives._projection import projection_head
from rnc.objectives.base import Objective
from rnc.objectives.settings import ObjectiveSettings

TAU = 2.0


class RankNContrast(Objective):
    """Beside "loss" it gives what that would be for ideal features ("lower_bound") and for "collapsed" ones.

    With a head, all three include the head's loss, so they stay comparable; "head" and "rnc" are the parts.
    """

    views = 2
    options = frozenset({"head", "tau", "similarity", "positives", "projection", "weight"})

    def __init__(self, settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> None:
        if settings.weight is not None and not settings.head:
            raise UserError("weight sets RnC against a head's loss. Set a head too, or unset weight.")
        super().__init__(settings, model, train_labels)
        self.weight = 1.0 if settings.weight is None else settings.weight
        dim = model.encoder.dim
        self.projection = projection_head(dim, settings.projection) if settings.projection else nn.Identity()

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        batch, views = len(labels), inputs.shape[1]
        features, criterion = self.encode(inputs), self._criterion(batch * views)
        own = criterion.terms(self.projection(features), self.for_distance(labels), self.workers.share(batch))
        terms = dict(zip(("loss", "lower_bound", "collapsed"), map(self.workers.sum, own), strict=True))
        if not self.settings.head:
            return terms
        head = self.head_losses(features, labels).mean()
        totals = {name: head + self.weight * value for name, value in terms.items()}
        return totals | {"head": head, "rnc": terms["loss"]}

    def _criterion(self, embeddings: int) -> RnCLoss:
        share = self.settings.positives
        return RnCLoss(
            temperature=self.settings.tau or TAU,
            label_diff=self.model.spec.info.label_distance,
            feature_sim=self.settings.similarity,
            positives=None if share is None else max(1, min(round(share * embeddings), embeddings - 1)),
        )


build = RankNContrast
