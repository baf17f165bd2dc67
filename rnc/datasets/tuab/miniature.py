"""A generated stand-in for the corpus, in its layout and with its dirt. It is no model of real ageing."""

from collections.abc import Mapping
from pathlib import Path

import edfio
import numpy as np

from rnc.datasets.tuab.settings import CHANNELS

_SECONDS = 60
# What a minute gives in windows of the default length.
_WINDOWS_PER_PATIENT = 6
_POSTERIOR = np.array([name[0] in "OP" or name in ("T5", "T6") for name in CHANNELS])
_FRONTAL = np.array([name[0] == "F" for name in CHANNELS])


def generate(folder: Path, size: int, seed: int) -> None:
    """Write a minute of EEG for each of `size` / 6 patients, and a few files that must be left out.

    Age sets the frequency of a rhythm at the back of the head. A frontal rhythm in the same range, the gain
    and the background differ from patient to patient and say nothing about age.
    """
    random = np.random.default_rng(seed)
    patients = max(3, round(size / _WINDOWS_PER_PATIENT))

    def add(
        patient: int, age: float, stated: str | None = None, session: int = 1, kind: str = "normal"
    ) -> Path:
        code = "".join(chr(ord("a") + patient // 26**place % 26) for place in reversed(range(8)))
        part, token = "eval" if patient % 10 == 9 else "train", patient % 3
        path = folder / f"edf/{part}/{kind}/01_tcp_ar/{code}_s{session:03}_t{token:03}.edf"
        rate = 256 if patient % 7 == 3 else 250
        signals = dict(zip(CHANNELS, eeg(age, _SECONDS, rate, random), strict=True))
        if patient % 8 == 5:
            signals[CHANNELS[random.integers(len(CHANNELS))]][:] = 0
        shuffled = {name: signals[name] for name in random.permutation(CHANNELS)}
        write_edf(path, shuffled, rate, f"Age:{age:.0f}" if stated is None else stated)
        return path

    for patient, age in enumerate(random.permutation(np.linspace(5, 89, patients).round())):
        path = add(patient, age)
        if patient < 2:
            add(patient, age + 1, session=2)
            add(patient, age, session=3, kind="abnormal")
            path.with_name(f"{path.stem}_date.txt").write_text("2012 1 1\n")
    add(patients, 92, "Age:999")
    add(patients + 1, 50, "")
    # One damaged file must stay under the default max_bad_share.
    if patients >= 25:
        truncated = add(patients + 2, 50)
        truncated.write_bytes(truncated.read_bytes()[:20_000])


def eeg(age: float, seconds: int, rate: int, random: np.random.Generator) -> np.ndarray:
    """[21, steps] in microvolts, with drift, mains hum and about two bursts a minute."""
    time = np.arange(seconds * rate, dtype=np.float32) / rate
    hertz = np.fft.rfftfreq(len(time), 1 / rate).astype(np.float32)

    def noise(shape: np.ndarray, rows: int) -> np.ndarray:
        phases = random.standard_normal((rows, 2 * len(hertz)), np.float32).view(np.complex64)
        waves = np.fft.irfft(phases * shape.astype(np.float32), len(time))
        return waves / waves.std()

    def rhythm(centre: float, where: np.ndarray) -> np.ndarray:
        weights = (where * random.uniform(0.7, 1.3, len(where))).astype(np.float32)
        return weights[:, None] * noise(np.exp(-0.5 * np.square((hertz - centre) / 0.4)), 1)

    signals = 5 * noise((1 + hertz) ** -random.uniform(0.3, 0.9), len(CHANNELS))
    signals += random.uniform(9, 16) * rhythm(18 - 0.15 * age, _POSTERIOR)
    signals += random.uniform(5, 16) * rhythm(random.uniform(4, 18), _FRONTAL)
    signals *= np.exp(random.uniform(-0.5, 0.5))
    signals += random.normal(0, 60, (len(CHANNELS), 1)) * np.sin(0.15 * time + random.uniform(0, 6))
    signals += random.uniform(0, 8, (len(CHANNELS), 1)) * np.sin(2 * np.pi * 60 * time)
    for start in random.integers(len(time) - rate, size=seconds // 30):
        struck = random.choice(len(CHANNELS), random.choice([1, 2, len(CHANNELS)]), replace=False)
        signals[struck, start : start + rate // 2] += random.normal(0, 200, (len(struck), rate // 2))
    return signals


def write_edf(path: Path, microvolts: Mapping[str, np.ndarray], rate: int, age_field: str) -> None:
    """Write electrodes' signals as the corpus does, with some of its other channels and its header."""
    steps = len(next(iter(microvolts.values())))
    channels = {"EKG1": 400 * (np.arange(steps) % rate < 5.0), **microvolts}
    signals = [
        edfio.EdfSignal(
            data, rate, label=f"EEG {name.upper()}-REF", physical_dimension="uV", physical_range=(-5000, 5000)
        )
        for name, data in channels.items()
    ]
    signals += [
        edfio.EdfSignal(np.zeros(steps // rate), 1, label=name) for name in ("IBI", "BURSTS", "SUPPR")
    ]
    data = bytearray(edfio.Edf(signals).to_bytes())
    code, session = path.stem.split("_")[:2]
    patient, recording = (
        f"{code} F 01-JAN-0000 {code} {age_field}",
        f"Startdate 01-JAN-2012 {code}_{session} XXX X",
    )
    data[8:168] = f"{patient:80}{recording:80}".encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
