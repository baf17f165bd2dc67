"""Noticing a run that has diverged or collapsed."""

import math
from collections.abc import Mapping

from torch import Tensor

from rnc.errors import UserError

_MIN_RELATIVE_SPREAD = 1e-4
_MAX_LOSS_GROWTH = 10
# Random features score worse than collapsed ones, so a very short run may not have passed them yet.
_STEPS_TO_PASS_COLLAPSE = 100


class TrainingFailed(UserError):
    """The run's weights are of no use."""


def check_epoch(values: Mapping[str, float], epoch: int, rate: float) -> None:
    if not math.isfinite(values["loss"]):
        raise _failed(f"diverged: the loss was {values['loss']} in epoch {epoch}", rate)


def check_end(
    first_loss: float,
    last: Mapping[str, float],
    features: Tensor,
    steps: int,
    rate: float,
    *,
    may_collapse: bool = False,
) -> None:
    """Judge a finished run by its last epoch's values and its validation features."""
    if not features.isfinite().all():
        raise _failed("diverged: the validation features are not finite", rate)
    if last["loss"] > _MAX_LOSS_GROWTH * max(abs(first_loss), 1):
        raise _failed(f"diverged: the loss grew from {first_loss:.4g} to {last['loss']:.4g}", rate)
    if may_collapse:
        return
    if len(features) > 1 and features.std(0).norm() <= _MIN_RELATIVE_SPREAD * features.mean(0).norm():
        raise _failed("collapsed: every validation sample has the same features", rate)
    # Beside a head, RnC is only a regulariser and may stay above that value in a healthy run.
    stuck = "head" not in last and last["loss"] >= last.get("collapsed", math.inf)
    if stuck and steps >= _STEPS_TO_PASS_COLLAPSE:
        raise _failed(
            f"collapsed: the RnC loss ended at {last['loss']:.4f}, and identical features give "
            f"{last['collapsed']:.4f}",
            rate,
            ", or more epochs if the loss was still falling",
        )


def _failed(why: str, rate: float, or_else: str = "") -> TrainingFailed:
    return TrainingFailed(f"Training {why}. Try a learning rate below {rate:g}{or_else}.")
