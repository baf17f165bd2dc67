"""Giving a finished model its prediction intervals."""

import numpy as np

from rnc.conformal import Calibration
from rnc.evaluation.units import unit_groups
from rnc.model import Model
from rnc.subset import Subset


def calibrate(model: Model, unseen: Subset) -> dict[str, np.ndarray]:
    """Calibrate every head, and return each one's predictions for the scored units. No weight changes.

    Validation samples will not do: they chose the epoch and the rate, so their errors are too small.
    """
    if not model.heads:
        return {}
    features, labels, groups = model.features(unseen), unseen.scored(unseen.labels), unit_groups(unseen)
    predictions = {head: unseen.scored(model.predict(features, head)) for head in model.heads}
    model.calibrations = {
        head: Calibration.fit(np.abs(values - labels), groups)
        for head, values in predictions.items()
        if np.isfinite(values).all()
    }
    return predictions
