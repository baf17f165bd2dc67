"""Errors of predictions. Labels and predictions are [samples, k] arrays."""

import numpy as np

from rnc.store import StoreInfo


def error_name(info: StoreInfo) -> str:
    return "angular" if info.label_distance == "angular" else "mae"


def label_gaps(info: StoreInfo, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The absolute error, or the angle in degrees, between labels. Leading dimensions broadcast."""
    if info.label_distance != "angular":
        return np.abs(a - b).mean(-1)
    u, v = _direction(a), _direction(b)
    # Unlike the arccosine of a dot product, this is precise for small angles.
    return np.degrees(2 * np.arctan2(np.linalg.norm(u - v, axis=-1), np.linalg.norm(u + v, axis=-1)))


def r2(predictions: np.ndarray, labels: np.ndarray) -> float:
    """The coefficient of determination, averaged over label dimensions; NaN for constant labels."""
    variance = labels.var(0)
    if not variance.all():
        return float("nan")
    return float(np.mean(1 - np.square(predictions - labels).mean(0) / variance))


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean of the rows of `values` in each group, in the order of `np.unique(groups)`."""
    _, member, counts = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *values.shape[1:]))
    np.add.at(sums, member, values)
    return sums / counts.reshape(-1, *[1] * (values.ndim - 1))


def _direction(pitch_yaw: np.ndarray) -> np.ndarray:
    pitch, yaw = np.moveaxis(np.radians(pitch_yaw, dtype=np.float64), -1, 0)
    return np.stack([np.cos(pitch) * np.sin(yaw), np.sin(pitch), np.cos(pitch) * np.cos(yaw)], -1)
