"""From a recording to clean windows, with MNE and autoreject."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import mne
import numpy as np

from rnc.datasets.tuab.rejection import reject_and_repair
from rnc.datasets.tuab.settings import Settings, electrode
from rnc.errors import UserError

# Beyond this share of dead channels, too little is left to interpolate from.
_MOST_DEAD = 0.25


@dataclass(frozen=True)
class Cleaned:
    # [kept windows, channels, steps] in volts.
    windows: np.ndarray
    # [all windows]: why each was dropped, or "" if it was kept.
    dropped: np.ndarray
    # [kept windows, channels]: what was interpolated because it was dead, and what autoreject repaired.
    dead: np.ndarray
    repaired: np.ndarray


def scalp(settings: Settings) -> mne.Info:
    """The stored channels and their positions. Raises UserError for one that the 10-05 system lacks."""
    montage = mne.channels.make_standard_montage("colin27_1005")
    known = {name.upper(): name for name in montage.ch_names}
    if unknown := [name for name in settings.channels if electrode(name) not in known]:
        raise UserError(f"datasets.tuab.channels: the 10-05 system has no electrode {', '.join(unknown)}.")
    names = [known[electrode(name)] for name in settings.channels]
    layout = mne.create_info(names, settings.sampling_rate, "eeg").set_montage(montage, verbose="error")
    positions = layout.get_montage().get_positions()["ch_pos"]
    # Without the rest of the montage, MNE's many copies of this are cheap.
    return layout.set_montage(mne.channels.make_dig_montage(positions, coord_frame="head"), verbose="error")


def load(edf: bytes, labels: Sequence[str], settings: Settings) -> mne.io.BaseRaw:
    """The channels with these labels, in this order, up to `max_seconds`."""
    raw = mne.io.read_raw_edf(
        io.BytesIO(edf), include=list(labels), preload=True, encoding="latin1", verbose="error"
    )
    raw.set_annotations(None).reorder_channels(list(labels))
    if settings.max_seconds and raw.duration > settings.max_seconds:
        raw.crop(tmax=settings.max_seconds - 1 / raw.info["sfreq"], verbose="error")
    return raw


def recorded_windows(raw: mne.io.BaseRaw, seconds: float) -> list[np.ndarray]:
    """[channels, steps] for each whole window, at the recording's own rate."""
    data, steps = raw.get_data(), seconds * raw.info["sfreq"]
    starts = (np.arange(int(raw.n_times / steps + 1e-9)) * steps).astype(int)
    return [data[:, start : start + int(steps + 1e-9)] for start in starts]


def clean(raw: mne.io.BaseRaw, layout: mne.Info, settings: Settings) -> Cleaned:
    """Filter, resample, cut, repair and re-reference. `raw` is changed in place."""
    # autoreject looks only for large amplitudes, and filtering smears a flat stretch: find those first.
    spans = np.array([np.ptp(window, axis=1) for window in recorded_windows(raw, settings.window_seconds)])
    dead = spans.reshape(-1, len(raw.ch_names)) < settings.dead_microvolts * 1e-6
    dropped = np.full(len(dead), "", object)
    dropped[dead.mean(1) > _MOST_DEAD] = "window with too many dead channels"
    if np.sum(dropped == "") < settings.min_windows:
        dropped[dropped == ""] = "too few live windows to clean"
        return Cleaned(np.empty((0, len(raw.ch_names), settings.window_steps)), dropped, dead[:0], dead[:0])

    live = np.flatnonzero(dropped == "")
    dead, repaired = dead[live], np.zeros_like(dead[live])
    with mne.use_log_level("error"):
        if settings.low_hz or settings.high_hz:
            raw.filter(settings.low_hz, settings.high_hz)
        data, steps = raw.resample(settings.sampling_rate).get_data(), settings.window_steps
        windows = np.stack([data[:, i * steps : (i + 1) * steps] for i in live])
        del data
        _interpolate_dead(windows, dead, layout)
        epochs = mne.EpochsArray(windows, layout)
        if settings.autoreject:
            epochs, bad, repaired = reject_and_repair(epochs, settings)
            dropped[live[bad]] = "window rejected by autoreject"
            dead, repaired = dead[~bad], repaired[~bad]
        if not len(epochs):
            return Cleaned(windows[:0], dropped, dead, repaired)
        if settings.average_reference:
            epochs.set_eeg_reference("average")
        return Cleaned(epochs.get_data(copy=False), dropped, dead, repaired)


def _interpolate_dead(windows: np.ndarray, dead: np.ndarray, layout: mne.Info) -> None:
    for pattern in np.unique(dead[dead.any(1)], axis=0):
        alike = (dead == pattern).all(1)
        epochs = mne.EpochsArray(windows[alike], layout)
        epochs.info["bads"] = [layout.ch_names[i] for i in np.flatnonzero(pattern)]
        # The origin that autoreject interpolates about.
        windows[alike] = epochs.interpolate_bads(origin=(0, 0, 0)).get_data(copy=False)
