"""TUAB's recordings as clean windows, labelled with the patient's age."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

import mne
import numpy as np

from rnc.datasets.tuab.card import describe, spectrum
from rnc.datasets.tuab.cleaning import clean, cut, filtered_windows, find_dead, load, scalp
from rnc.datasets.tuab.header import Header
from rnc.datasets.tuab.recordings import Recording, choose_recordings, size_of
from rnc.datasets.tuab.settings import Settings
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import Job, LeftOut, Note, Reading
from rnc.prepare.splits import split_groups
from rnc.store import Sample, StoreInfo

# Engemann et al.'s divisor, which brings the corpus's standard deviation near 1.
VOLTS_PER_UNIT = 9.7e-6


def read(source: Path, settings: Settings) -> Reading:
    """Raises UserError if `source` holds no usable recording."""
    layout = scalp(settings)
    found = list(choose_recordings(Files(source), settings))
    recordings = [item for item in found if isinstance(item, Recording)]
    left_out = [item for item in found if isinstance(item, LeftOut)]
    if not recordings:
        raise UserError(_why_nothing_is_usable(source, left_out))
    splits = split_groups(
        [recording.patient for recording in recordings],
        settings.val_share,
        settings.test_share,
        settings.seed,
    )
    return Reading(
        info=StoreInfo(
            dataset="tuab",
            modality="signal",
            label_names=("age",),
            unit="years",
            signal_shape=(len(settings.channels), settings.window_steps),
            sampling_rate=settings.sampling_rate,
            dependent_group="patient",
            score_group="recording",
        ),
        jobs=[Job(recording.file, (recording, splits[recording.patient])) for recording in recordings],
        convert=partial(_convert, layout, settings),
        left_out=left_out,
        jobs_per_task=1,
        worker_megabytes=700,
        describe=partial(describe, settings),
    )


def _convert(layout: mne.Info, settings: Settings, job: Job) -> Iterator[Sample | LeftOut | Note]:
    recording, split = job.details
    with recording.member.open() as file:
        header = Header.read(file, size_of(recording.member))
        raw = load(header.excerpt(file, settings.max_seconds), recording.labels, settings.max_seconds)
    before = spectrum(cut(raw, settings.window_seconds), raw.info["sfreq"], settings)
    dead = find_dead(raw, settings)
    filtered = filtered_windows(raw, settings)
    # autoreject makes several copies of the windows, so make room for them.
    del raw
    cleaned = clean(filtered, dead, layout, settings)

    name = PurePosixPath(recording.file).stem
    groups, windows = {"patient": recording.patient, "recording": name}, iter(cleaned.windows)
    for number, reason in enumerate(cleaned.dropped):
        if reason:
            yield LeftOut(f"{name}:{number}", reason)
        else:
            data = (next(windows) / VOLTS_PER_UNIT).astype("<f4").tobytes()
            yield Sample(f"{name}:{number}", data, (recording.age,), split, groups)
    if settings.max_seconds and settings.max_seconds + settings.window_seconds <= header.seconds:
        unread = f"{header.seconds - settings.max_seconds:g} s"
        yield LeftOut(f"{name}:{len(cleaned.dropped)}-", "end of a recording, beyond max_seconds", unread)
    kept = len(cleaned.windows)
    yield Note(
        job.id,
        {
            "windows": len(cleaned.dropped),
            "kept": kept,
            "dead_channel_windows": int(np.sum(cleaned.dead)),
            "repaired_channel_windows": int(np.sum(cleaned.repaired)),
            "before": before,
            "after": spectrum(cleaned.windows, settings.sampling_rate, settings) if kept else None,
        },
    )


def _why_nothing_is_usable(source: Path, left_out: Sequence[LeftOut]) -> str:
    if not left_out:
        return f"{source} holds no .edf files. Set datasets.tuab.source to a copy of the corpus."
    causes = Counter(f"{item.reason}: {item.detail}".removesuffix(": ") for item in left_out)
    lines = "".join(f"\n  {count} x {cause}" for cause, count in causes.most_common(5))
    return f"No recording in {source} is usable. Check datasets.tuab.source and its channels.{lines}"
