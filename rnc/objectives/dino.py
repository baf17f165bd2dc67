"""DINO (Caron et al. 2021): a student learns, without labels, to match a moving average of itself."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rnc.errors import UserError
from rnc.losses.dino import DinoLoss
from rnc.model import Model
from rnc.objectives.base import Objective
from rnc.objectives.settings import ObjectiveSettings

TAU = 0.1
GLOBAL_CROPS, LOCAL_CROPS = 2, 6
# The share of a view that a local crop covers: the authors' 96 pixels beside 224.
LOCAL_SHARE = (96 / 224) ** 2
MOMENTUM = 0.996
# At MOMENTUM, a short run's teacher would end near its random start. So it forgets about this many times
# over in a run. It must stay much slower than the centre, or it collapses onto a few prototypes.
TEACHER_RENEWALS, LEAST_MOMENTUM = 2, 0.98


class Dino(Objective):
    """The first two views are the global crops, and local crops are cut from the others.

    The model's encoder is the student until the last step, when it takes the teacher's weights.
    """

    views = 4
    options = frozenset({"tau"})
    steps: Tensor

    def __init__(self, settings: ObjectiveSettings, model: Model, train_labels: np.ndarray) -> None:
        super().__init__(settings, model, train_labels)
        self.projection = Projection(model.encoder.dim)
        self.teacher_encoder = copy.deepcopy(model.encoder).requires_grad_(False)
        self.teacher_projection = copy.deepcopy(self.projection).requires_grad_(False)
        self.criterion = DinoLoss(len(self.projection.prototypes), settings.tau or TAU)
        self.register_buffer("steps", torch.tensor(0))
        self.run_steps = 0

    def forward(self, inputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
        if inputs.shape[1] <= GLOBAL_CROPS:
            raise UserError(f"dino cuts local crops from views after the first 2. Set views to {self.views}.")
        among = (self.batch_size, self.workers.share(self.batch_size)) if self.workers.count > 1 else None
        whole, local = inputs[:, :GLOBAL_CROPS], local_crops(inputs[:, GLOBAL_CROPS:], among)
        student = self.projection(torch.cat([self.encode(whole), self.encode(local)], 1))
        with torch.no_grad():
            self.teacher_encoder.precision = self.model.encoder.precision
            teacher = self.teacher_projection(self.encode(whole, self.teacher_encoder))
        return {"loss": self.criterion(student, teacher)}

    @torch.no_grad()
    def after_step(self, progress: float) -> None:
        self.steps += 1
        # Read once, since reading waits for a GPU.
        self.run_steps = self.run_steps or round(int(self.steps) / progress)
        momentum = teacher_momentum(self.run_steps, progress)
        students = [*self.model.encoder.parameters(), *self.projection.parameters()]
        teachers = [*self.teacher_encoder.parameters(), *self.teacher_projection.parameters()]
        for teacher, student in zip(teachers, students, strict=True):
            teacher.lerp_(student, 1 - momentum)
        # The teacher is DINO's result, and only its batch statistics are free of local crops.
        if progress >= 1:
            self.model.encoder.load_state_dict(self.teacher_encoder.state_dict())

    def after_epoch(self) -> None:
        self.projection.frozen.fill_(False)


class Projection(nn.Module):
    """Cosines between a three-layer projection and learnt prototypes."""

    # The prototypes stay fixed in the first epoch, which steadies the start.
    frozen: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        # The authors' widths from 512 features up. Beside a small encoder they would cost more than it does.
        hidden = min(dim**2 // 128, 2048)
        bottleneck = max(hidden // 8, 64)
        self.layers = nn.Sequential(
            *(nn.Linear(dim, hidden), nn.BatchNorm1d(hidden), nn.GELU()),
            *(nn.Linear(hidden, hidden), nn.BatchNorm1d(hidden), nn.GELU()),
            nn.Linear(hidden, bottleneck),
        )
        self.prototypes = nn.Parameter(F.normalize(torch.randn(2 * hidden, bottleneck), dim=1))
        self.register_buffer("frozen", torch.tensor(True))

    def forward(self, features: Tensor) -> Tensor:
        """[batch, crops, dim] to [batch, crops, prototypes]."""
        embeddings = F.normalize(self.layers(features.flatten(0, 1)), dim=1)
        prototypes = torch.where(self.frozen, self.prototypes.detach(), self.prototypes)
        return F.linear(embeddings, F.normalize(prototypes, dim=1)).unflatten(0, features.shape[:2])


def local_crops(views: Tensor, among: tuple[int, slice] | None = None) -> Tensor:
    """[batch, LOCAL_CROPS, C, ...] random windows, cut from each of [batch, views, C, ...] in turn.

    For samples that are part of a batch, `among` holds its size and their rows in it.
    """
    batch, count, _, *sides = views.shape
    total, rows = among or (batch, slice(None))
    windows, places = views, []
    for axis, side in enumerate(sides, 3):
        windows = windows.unfold(axis, math.ceil(side * LOCAL_SHARE ** (1 / len(sides))), 1)
        places.append(torch.randint(windows.shape[axis], (total, LOCAL_CROPS))[rows])
    # The channels go behind the places, so that the indexed axes are the leading ones.
    samples, sources = torch.arange(batch)[:, None], torch.arange(LOCAL_CROPS) % count
    indices = (index.to(views.device, non_blocking=True) for index in (samples, sources, *places))
    return windows.movedim(2, 2 + len(sides))[tuple(indices)]


def teacher_momentum(run_steps: int, progress: float) -> float:
    """Rises to 1 along a cosine."""
    start = max(LEAST_MOMENTUM, min(MOMENTUM, 1 - 2 * TEACHER_RENEWALS / run_steps))
    return 1 - (1 - start) * (1 + math.cos(math.pi * progress)) / 2


build = Dino
