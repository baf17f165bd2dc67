"""The recordings that a column names, EDF or .npy, as scaled windows of one shape."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from rnc.datasets.table.account import Account
from rnc.datasets.table.settings import Roles
from rnc.datasets.tuab.header import Header
from rnc.datasets.tuab.settings import electrode
from rnc.errors import UserError
from rnc.prepare.reading import DamagedFile
from rnc.store import SignalFiles, StoreInfo

T = TypeVar("T")
MAX_WINDOW_VALUES = 1 << 20
_EDF_SECONDS, _EDF_FASTEST_HZ, _ARRAY_STEPS = 10, 256, 4096
_FILES_FOR_SCALES = 32


def describe_edf(column: str, training: Sequence[Path], roles: Roles, account: Account) -> dict[str, Any]:
    """Fields of StoreInfo, from some training recordings."""
    headers = _readable(_header, training)
    rates = [_rates(header) for header in headers]
    counts = Counter(name for own in rates for name in own)
    # A few odd recordings are left out, rather than taking a channel from all the others.
    common = [name for name, count in counts.items() if count >= (1 - roles.max_bad_share) * len(rates)]
    channels = tuple(dict.fromkeys(map(electrode, roles.channels))) or tuple(common)
    if not channels or not counts.keys() >= set(channels):
        lacking = ", ".join(name for name in channels if name not in counts) or "any channel"
        raise UserError(
            f"The recordings do not share {lacking}. Set `channels` to some of: {', '.join(counts)}."
        )
    usual = Counter(max(own.get(name, 0) for name in channels) for own in rates)
    rate = min(max(filter(None, usual), key=usual.__getitem__), _EDF_FASTEST_HZ)
    steps = roles.window or _window(
        [int(h.seconds * rate) for h in headers], max(2, int(_EDF_SECONDS * rate))
    )
    account.used[column] = "paths of EDF recordings"
    account.notes.append(f"Channels, at {rate:g} Hz: {', '.join(channels)}.")
    files = SignalFiles(column=column, channels=channels, max_windows=roles.max_windows)
    return _scaled(files, (len(channels), steps), rate, training, account)


def describe_arrays(column: str, training: Sequence[Path], roles: Roles, account: Account) -> dict[str, Any]:
    """Time is the axis whose length varies, or else the longer one."""
    shapes = np.array([array.shape for array in _readable(_array, training)])
    agreeing = [np.unique(lengths, return_counts=True)[1].max() for lengths in shapes.T]
    varies = [count <= len(shapes) / 2 for count in agreeing]
    axis = varies.index(True) if sum(varies) == 1 else int(np.median(shapes[:, 1]) >= np.median(shapes[:, 0]))
    channels = Counter(shapes[:, 1 - axis].tolist()).most_common(1)[0][0]
    steps = roles.window or _window(shapes[:, axis].tolist(), _ARRAY_STEPS)
    account.used[column] = f"paths of arrays of [{'channels, steps' if axis else 'steps, channels'}]"
    files = SignalFiles(column=column, time_axis=1 if axis else 0, max_windows=roles.max_windows)
    return _scaled(files, (channels, steps), None, training, account)


def read(file: Path, info: StoreInfo) -> list[bytes]:
    assert isinstance(info.files, SignalFiles) and info.signal_shape and info.files.scales
    windows = _windows(file, info.files, info.signal_shape, info.sampling_rate)
    centres = np.array(info.files.centres or np.median(windows, axis=(0, 2)))
    scaled = (windows - centres[:, None]) / np.array(info.files.scales)[:, None]
    return [window.astype("<f4").tobytes() for window in scaled]


def _window(lengths: list[int], longest: int) -> int:
    """So that few recordings are too short."""
    return max(1, min(int(np.quantile(lengths, 0.02, method="lower")), longest))


def _scaled(
    files: SignalFiles, shape: tuple[int, int], rate: float | None, training: Sequence[Path], account: Account
) -> dict[str, Any]:
    if shape[0] * shape[1] > MAX_WINDOW_VALUES:
        raise UserError(
            f"A window of {shape[0]:,} channels and {shape[1]:,} steps is over the limit of "
            f"{MAX_WINDOW_VALUES:,} values. Set a shorter `window`."
        )
    few = files.model_copy(update={"max_windows": min(files.max_windows, 8)})

    def moments(file: Path) -> np.ndarray:
        windows = _windows(file, few, shape, rate)
        return np.stack([windows.mean((0, 2)), windows.std((0, 2))])

    means, spreads = np.stack(_readable(moments, training[:: 1 + len(training) // _FILES_FOR_SCALES]), axis=1)
    # An electrode's offset is the amplifier's, so it is taken off. An array's level may be its signal.
    scales = np.median(spreads, 0) if rate else np.hypot(np.median(spreads, 0), means.std(0))
    update = {
        "centres": None if rate else tuple(means.mean(0).tolist()),
        "scales": tuple(np.where(scales > 0, scales, 1).tolist()),
    }
    account.notes.append(
        f"Each recording gives up to {files.max_windows} windows of {shape[0]} channels "
        f"and {shape[1]:,} steps, from its start."
    )
    return {
        "modality": "signal",
        "files": files.model_copy(update=update),
        "signal_shape": shape,
        "sampling_rate": rate,
        "score_group": "recording",
    }


def _readable(measure: Callable[[Path], T], files: Sequence[Path]) -> list[T]:
    found = []
    for file in files:
        with suppress(ValueError, EOFError, OSError):
            found.append(measure(file))
    try:
        return found or [measure(files[0])]
    except (ValueError, EOFError, OSError) as error:
        raise UserError(f"No training recording is usable. The first, {files[0]}: {error}.") from None


def _windows(file: Path, files: SignalFiles, shape: tuple[int, int], rate: float | None) -> np.ndarray:
    """float64 [windows, channels, steps]"""
    channels, steps = shape
    if files.channels and rate:
        signal = _edf(file, files.channels, rate, files.max_windows * steps / rate)
    else:
        array = _array(file)
        signal = array if files.time_axis or len(array) == channels == 1 else array.T
    if len(signal) != channels:
        raise DamagedFile("another number of channels", f"{len(signal)}, not {channels}")
    if not (count := min(signal.shape[1] // steps, files.max_windows)):
        raise DamagedFile("shorter than a window", f"{signal.shape[1]} of {steps} steps")
    windows = np.array(signal[:, : count * steps], np.float64).reshape(channels, count, steps).swapaxes(0, 1)
    if not (finite := np.isfinite(windows).all((1, 2))).any():
        raise DamagedFile("NaN or infinity in every window")
    return windows[finite]


def _array(file: Path) -> np.ndarray:
    array = np.lib.format.open_memmap(file, "r")
    if array.dtype.kind not in "biuf" or sum(length > 1 for length in array.shape) > 2:
        raise DamagedFile("not an array of numbers with one or two axes", f"{array.dtype} {array.shape}")
    return np.atleast_2d(array.squeeze())


def _header(file: Path) -> Header:
    with file.open("rb") as stream:
        return Header.read(stream, file.stat().st_size)


def _rates(header: Header) -> dict[str, float]:
    """Of each signal whose name is its own."""
    names = list(map(electrode, header.labels))
    return {
        name: steps / header.record_seconds
        for name, steps in zip(names, header.steps_per_record, strict=True)
        if names.count(name) == 1 and name != "EDF ANNOTATIONS"
    }


def _edf(file: Path, channels: Sequence[str], rate: float, seconds: float) -> np.ndarray:
    try:
        from rnc.datasets.tuab.cleaning import load
    except ImportError:
        raise UserError("EDF files need MNE: pip install mne") from None

    with file.open("rb") as stream:
        header = Header.read(stream, file.stat().st_size)
        if missing := [name for name in channels if name not in _rates(header)]:
            raise DamagedFile("channels are missing or named twice", ", ".join(missing))
        labels = {electrode(label): label for label in header.labels}
        raw = load(header.excerpt(stream, seconds), [labels[name] for name in channels], None)
    # Padding of a whole second keeps the new steps on the old ones' grid.
    return raw.resample(rate, npad=round(raw.info["sfreq"]), verbose="error").get_data()
