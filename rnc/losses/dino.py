"""DINO's loss (Caron et al. 2021): the student predicts what the teacher says of another crop."""

import torch
from torch import Tensor, nn


class DinoLoss(nn.Module):
    """Keeps the centre, a running mean of the teacher's outputs, which each call in training mode updates."""

    centre: Tensor

    def __init__(
        self,
        outputs: int,
        student_temperature: float = 0.1,
        teacher_temperature: float = 0.04,
        centre_momentum: float = 0.9,
    ) -> None:
        super().__init__()
        self.student_temperature = student_temperature
        self.teacher_temperature = teacher_temperature
        self.centre_momentum = centre_momentum
        self.register_buffer("centre", torch.zeros(outputs))

    def forward(self, student: Tensor, teacher: Tensor) -> Tensor:
        """`student` is [batch, crops, outputs]; `teacher` is [batch, globals, outputs] of its first crops."""
        with torch.no_grad():
            targets = ((teacher - self.centre) / self.teacher_temperature).softmax(2)
            if self.training:
                self.centre.lerp_(teacher.mean((0, 1)), 1 - self.centre_momentum)
        log_chances = (student / self.student_temperature).log_softmax(2)
        entropies = -(targets @ log_chances.mT).mean(0)
        return (entropies.sum() - entropies.trace()) / (entropies.numel() - len(entropies))
