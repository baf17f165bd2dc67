"""autoreject, with a faster way to the same numbers in its costliest step."""

import warnings
from typing import Any
from unittest.mock import patch

import mne
import numpy as np

from rnc.datasets.tuab.settings import Settings

_INTERPOLATED = 2


def reject_and_repair(
    epochs: mne.BaseEpochs, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The clean data, and masks of what was rejected [epochs] and interpolated [epochs, channels]."""
    # It takes seconds to import, and only the workers need it.
    import autoreject

    repairs, consensus = settings.autoreject_interpolate, settings.autoreject_consensus
    cleaner = autoreject.AutoReject(
        n_interpolate=np.array(repairs) if repairs else None,
        consensus=np.array(consensus) if consensus else None,
        cv=settings.autoreject_folds,
        random_state=settings.seed,
        verbose=False,
    )
    with (
        # autoreject has no hook for this step. A release without the function runs unchanged.
        patch.object(autoreject.autoreject, "_thresh_cv_loss", threshold_losses, create=True),
        # The extremes of its grid leave nothing to average, and NumPy says so for every recording.
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),
    ):
        clean, log = cleaner.fit_transform(epochs, return_log=True)
    return clean.get_data(copy=False), log.bad_epochs, log.labels == _INTERPOLATED


def threshold_losses(windows: np.ndarray, folds: Any, strata: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The cross-validated loss of each peak-to-peak limit, for one channel's [windows, steps].

    The loss is the RMS gap between the median of the test windows and the mean of the training windows
    within the limit. Expanding the square leaves only dot products of windows, which all folds share.
    """
    spans = np.ptp(windows, axis=1)
    centred = windows - windows[spans.argmin()]
    products = centred @ centred.T
    losses = []
    for train, test in folds.split(windows, strata):
        train = train[np.argsort(spans[train], kind="stable")]
        # A vectorised sort of contiguous rows beats np.median's partition several times over.
        ranked = centred[test].T.copy()
        ranked.sort(axis=1)
        median = (ranked[:, (len(test) - 1) // 2] + ranked[:, len(test) // 2]) / 2

        counts, pairs = np.arange(1, len(train) + 1), products[train][:, train]
        mean_by_mean = np.cumsum(2 * np.tril(pairs, -1).sum(1) + pairs.diagonal()) / counts**2
        mean_by_median = np.cumsum((centred @ median)[train]) / counts
        squares = (mean_by_mean - 2 * mean_by_median + median @ median).clip(0) / windows.shape[1]
        # The calmest window is kept whatever the limit.
        kept = np.searchsorted(spans[train], limits, side="right").clip(1)
        losses.append(np.sqrt(squares[kept - 1]))
    return np.mean(losses, axis=0)
