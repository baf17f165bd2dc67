"""Preparing TUAB beside a serial MNE and autoreject script, on generated recordings of 20 minutes.

Ours is timed from a cold start, with its imports, its workers' start and its data card. The script is timed
after its imports, at the better of one BLAS thread and all of them. Memory is the peak of the summed resident
sizes of our process and its workers.
"""

import contextlib
import multiprocessing
import os
import tempfile
import time
import warnings
from pathlib import Path

import h5py
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from rnc.datasets.tuab.miniature import eeg, write_edf
from rnc.datasets.tuab.settings import CHANNELS, Settings

RECORDINGS = 3


def corpus(folder: Path, count: int, *, minutes: int, rate: int) -> list[Path]:
    paths = [folder / f"normal/patient{number}_s001_t000.edf" for number in range(count)]
    for number, path in enumerate(paths):
        signals = eeg(40, 60 * minutes, rate, np.random.default_rng(number))
        write_edf(path, dict(zip(CHANNELS, signals, strict=True)), rate, "Age:40")
    return paths


def repeated(paths: list[Path], times: int, folder: Path) -> Path:
    folder.mkdir()
    for number, path in enumerate(paths * times):
        os.link(path, folder / f"patient{number}_s001_t000.edf")
    return folder


def serial_script(paths: list[Path], output: Path) -> float:
    """Seconds for the recipe as one would write it."""
    import mne
    from autoreject import AutoReject

    labels, start = {f"EEG {name.upper()}-REF": name for name in CHANNELS}, time.perf_counter()
    with warnings.catch_warnings(action="ignore"), mne.use_log_level("error"), h5py.File(output, "w") as file:
        for path in paths:
            raw = mne.io.read_raw_edf(path, include=list(labels), preload=True).rename_channels(labels)
            raw.reorder_channels(CHANNELS).set_montage("colin27_1005").filter(0.1, 49).resample(200)
            epochs = mne.make_fixed_length_epochs(raw, duration=10, preload=True)
            epochs = AutoReject(cv=5, random_state=0, verbose=False).fit_transform(epochs)
            file[path.stem] = (epochs.set_eeg_reference().get_data(units="uV") / 9.7).astype("f4")
    return time.perf_counter() - start


def prepare_quietly(source: Path) -> None:
    from rnc.datasets.tuab.reader import read
    from rnc.prepare.build import prepare

    reading = read(source, Settings(source=str(source), val_share=0, test_share=0))
    with (
        Path(os.devnull).open("w") as null,
        contextlib.redirect_stdout(null),
        contextlib.redirect_stderr(null),
    ):
        prepare(reading, source / "store.h5", source / "card", max_bad_share=0, generated=True)


def ours(source: Path) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    child = multiprocessing.get_context("spawn").Process(target=prepare_quietly, args=(source,))
    start, peak = time.perf_counter(), 0
    child.start()
    watched = psutil.Process(child.pid)
    while child.is_alive():
        with contextlib.suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [watched, *watched.children(recursive=True)]))
        child.join(0.05)
    if child.exitcode:
        raise SystemExit("Preparing failed.")
    return time.perf_counter() - start, peak / 1e9


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = corpus(folder / "usual", RECORDINGS, minutes=20, rate=250)
        # The first recording pays for MNE's lazy imports.
        serial_script(paths[:1], folder / "serial.h5")
        threaded = serial_script(paths, folder / "serial.h5")
        with threadpool_limits(1):
            serial = 60 * len(paths) / min(threaded, serial_script(paths, folder / "serial.h5"))
        print(f"{os.cpu_count()} cores\nserial script: {serial:.1f} recordings a minute")

        seconds = {}
        for times in (1, 10):
            seconds[times], memory = ours(repeated(paths, times, folder / f"x{times}"))
            pace = 60 * times * RECORDINGS / seconds[times]
            print(
                f"ours, {times * RECORDINGS} recordings: {seconds[times]:.1f} s, {memory:.2f} GB, "
                f"{pace:.1f} a minute, {pace / serial:.2f}x the script"
            )
        pace = 60 * 9 * RECORDINGS / (seconds[10] - seconds[1])
        print(f"ours, once started: {pace:.1f} a minute, {pace / serial:.2f}x the script")

        long = corpus(folder / "long", 1, minutes=35, rate=512)
        duration, memory = ours(repeated(long, 4, folder / "x4"))
        print(f"ours, 4 recordings at 512 Hz and longer than max_seconds: {duration:.1f} s, {memory:.2f} GB")


if __name__ == "__main__":
    main()
