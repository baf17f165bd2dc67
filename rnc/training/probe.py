"""A quick linear read-out, to follow an encoder that trains without a head."""

import torch
from torch import Tensor

from rnc.distributed.workers import ALONE, Workers
from rnc.model import Model
from rnc.subset import Subset

_MAX_TRAIN_SAMPLES = 4096
# Ridge penalties, as shares of the features' mean variance.
_PENALTIES = (1e-3, 1e-2, 1e-1, 1.0)


def probe_error(
    model: Model, train: Subset, val: Subset, val_features: Tensor, workers: Workers = ALONE
) -> float:
    """The validation error of a ridge regression from the features to the labels."""
    train = train.at_most(_MAX_TRAIN_SAMPLES)
    features, labels = model.features(train, workers).cpu().double(), torch.from_numpy(train.labels)
    if not features.isfinite().all():
        return float("inf")
    centred = features - features.mean(0)
    queries = val_features.cpu().double() - features.mean(0)
    gram, moments = centred.T @ centred, centred.T @ (labels - labels.mean(0))
    ridge = gram.diagonal().mean().clamp_min(1e-30) * torch.eye(len(gram))
    fits = (torch.linalg.solve(gram + penalty * ridge, moments) for penalty in _PENALTIES)
    return min(float(val.errors((queries @ fit + labels.mean(0)).numpy()).mean()) for fit in fits)
