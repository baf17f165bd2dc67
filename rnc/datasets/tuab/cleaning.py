"""From a recording to clean windows, with MNE and autoreject."""

import io
from collections.abc import Iterator, Sequence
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


def load(edf: bytes, labels: Sequence[str], max_seconds: float | None) -> mne.io.BaseRaw:
    """The channels with these labels, in this order, up to `max_seconds`."""
    with io.BytesIO(edf) as file:
        raw = mne.io.read_raw_edf(
            file, include=list(labels), preload=True, encoding="latin1", verbose="error"
        )
    raw.set_annotations(None).reorder_channels(list(labels))
    if max_seconds and raw.duration > max_seconds:
        raw.crop(tmax=max_seconds - 1 / raw.info["sfreq"], verbose="error")
    return raw


def cut(raw: mne.io.BaseRaw, seconds: float) -> Iterator[np.ndarray]:
    """[channels, steps] for each whole window, one at a time."""
    # The nudges keep a product such as 2.3 x 100 from rounding down.
    steps = seconds * raw.info["sfreq"]
    for number in range(int(raw.n_times / steps + 1e-6)):
        start = int(number * steps + 1e-6)
        yield raw[:, start : start + int(steps + 1e-6)][0]


def find_dead(raw: mne.io.BaseRaw, settings: Settings) -> np.ndarray:
    """[windows, channels]. autoreject sees only large amplitudes, and filtering smears a flat stretch."""
    spans = np.array([np.ptp(window, axis=1) for window in cut(raw, settings.window_seconds)])
    return spans < settings.dead_microvolts * 1e-6


def filtered_windows(raw: mne.io.BaseRaw, settings: Settings) -> np.ndarray:
    """[windows, channels, steps] after the band-pass and resampling, which change `raw` in place."""
    if settings.low_hz or settings.high_hz:
        raw.filter(settings.low_hz, settings.high_hz, verbose="error")
    raw.resample(settings.sampling_rate, verbose="error")
    return np.stack(list(cut(raw, settings.window_seconds)))


def clean(windows: np.ndarray, dead: np.ndarray, layout: mne.Info, settings: Settings) -> Cleaned:
    """Drop or repair what is dead or too large, and re-reference. `windows` may be changed in place."""
    dropped = np.full(len(dead), "", object)
    dropped[dead.mean(1) > _MOST_DEAD] = "window with too many dead channels"
    live = np.flatnonzero(dropped == "")
    if len(live) < settings.min_windows:
        dropped[live] = "too few live windows to clean"
        return Cleaned(windows[:0], dropped, dead[:0], dead[:0])

    # Moving the live windows to the front saves a copy of the recording.
    windows[: len(live)] = windows[live]
    windows, dead, repaired = windows[: len(live)], dead[live], np.zeros_like(dead[live])
    with mne.use_log_level("error"):
        _interpolate_dead(windows, dead, layout)
        if settings.autoreject:
            windows, bad, repaired = reject_and_repair(mne.EpochsArray(windows, layout), settings)
            dropped[live[bad]] = "window rejected by autoreject"
            dead, repaired = dead[~bad], repaired[~bad]
            # Again, since the first time took in the neighbours' artefacts.
            _interpolate_dead(windows, dead, layout)
        if settings.average_reference and len(windows):
            windows = mne.EpochsArray(windows, layout).set_eeg_reference("average").get_data(copy=False)
    return Cleaned(windows, dropped, dead, repaired)


def _interpolate_dead(windows: np.ndarray, dead: np.ndarray, layout: mne.Info) -> None:
    for pattern in np.unique(dead[dead.any(1)], axis=0):
        alike = (dead == pattern).all(1)
        epochs = mne.EpochsArray(windows[alike], layout)
        epochs.info["bads"] = [layout.ch_names[i] for i in np.flatnonzero(pattern)]
        # The origin that autoreject interpolates about.
        windows[alike] = epochs.interpolate_bads(origin=(0, 0, 0)).get_data(copy=False)
