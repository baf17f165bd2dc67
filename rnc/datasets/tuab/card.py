"""What the data card says about the cleaning: spectra before and after, and what was dropped or repaired."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from rnc.datasets.tuab.settings import Settings
from rnc.prepare.reading import Note
from rnc.text import spreadsheet_text

_COUNTS = ("windows", "kept", "dead_channel_windows", "repaired_channel_windows")


def spectrum(windows: Iterable[np.ndarray], rate: float, settings: Settings) -> np.ndarray:
    """The mean power density in µV²/Hz of [channels, steps] windows in volts, at the card's frequencies."""
    steps = int(settings.window_seconds * rate + 1e-6)
    taper = np.hanning(steps + 1)[:-1]
    powers = []
    for window in windows:
        tapered = ((window - window.mean(1, keepdims=True)) * taper * 1e6).astype(np.float32)
        powers.append(np.square(np.abs(np.fft.rfft(tapered))).mean(0))
    density = 2 * np.mean(powers, axis=0) / (rate * np.square(taper).sum())
    hertz = np.fft.rfftfreq(steps, 1 / rate)
    return np.interp(frequencies(settings), hertz, density, right=0).astype(np.float32)


def frequencies(settings: Settings) -> np.ndarray:
    return np.fft.rfftfreq(settings.window_steps, 1 / settings.sampling_rate)


def describe(settings: Settings, notes: Sequence[Note], folder: Path) -> str:
    """Write cleaning.csv and spectrum.png into `folder`, and return the card's section on them."""
    with (folder / "cleaning.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["recording", *_COUNTS])
        table.writerows(
            [spreadsheet_text(note.id), *(note.values[name] for name in _COUNTS)] for note in notes
        )
    _draw([note for note in notes if note.values["kept"]], settings, folder / "spectrum.png")

    windows, kept, dead, repaired = (sum(note.values[name] for note in notes) for name in _COUNTS)
    cells = kept * len(settings.channels)
    return (
        "## Cleaning\n\n"
        "| | Count | Share |\n|---|--:|--:|\n"
        f"| Windows cut from {len(notes):,} recordings | {windows:,} | |\n"
        f"| Windows dropped | {windows - kept:,} | {1 - kept / windows:.1%} |\n"
        f"| Dead channels interpolated in kept windows | {dead:,} | {dead / cells:.1%} |\n"
        f"| Channels repaired by autoreject in kept windows | {repaired:,} | {repaired / cells:.1%} |\n"
        "\n[cleaning.csv](cleaning.csv) has these counts for each recording.\n\n"
        "![Power spectra before and after cleaning](spectrum.png)\n"
        + ("\nThe average reference lowers the whole spectrum.\n" if settings.average_reference else "")
    )


def _draw(notes: Sequence[Note], settings: Settings, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes, hertz = figure.subplots(), frequencies(settings)[1:]
    for key, label, colour in [("before", "As recorded", "#D55E00"), ("after", "Cleaned", "#0072B2")]:
        low, middle, high = np.percentile([note.values[key][1:] for note in notes], [10, 50, 90], axis=0)
        axes.fill_between(hertz, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.loglog(hertz, middle, color=colour, label=label)
    # The stop band would otherwise take most of the height.
    axes.set_ylim(bottom=max(axes.get_ylim()[0], middle.max() * 1e-6))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set(xlabel="Frequency (Hz)", ylabel="Power density (µV²/Hz)", xlim=hertz[[0, -1]])
    axes.set_title(f"Median of {len(notes):,} recordings, with the 10th to 90th percentile")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
