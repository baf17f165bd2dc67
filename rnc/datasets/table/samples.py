"""Rows, with their labels and splits, as the jobs of a reading."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rnc.datasets.table import images, signals
from rnc.datasets.table.account import Account
from rnc.datasets.table.paths import check_size
from rnc.datasets.table.sheet import Sheet
from rnc.prepare.reading import DamagedFile, Job, LeftOut, Reading
from rnc.store import SPLITS, Sample, StoreInfo

_ROWS_PER_JOB = 4096


@dataclass(frozen=True)
class Rows:
    sheet: Sheet
    labels: np.ndarray
    # Places in SPLITS. A row with a negative one is passed over.
    splits: np.ndarray
    groups: Mapping[str, np.ndarray]

    def sample(self, places: np.ndarray, data: Sequence[bytes]) -> Iterator[Sample]:
        lines, labels = self.sheet.cells.index[places].tolist(), self.labels[places].tolist()
        for place, line, blob, label in zip(places.tolist(), lines, data, labels, strict=True):
            groups = {name: members[place] for name, members in self.groups.items()}
            yield Sample(str(line), blob, tuple(label), SPLITS[self.splits[place]], groups)


def table_reading(info: StoreInfo, rows: Rows, values: np.ndarray, account: Account) -> Reading:
    def convert(job: Job) -> Iterator[Sample]:
        return rows.sample(job.details, [row.tobytes() for row in values[job.details]])

    kept = np.flatnonzero(rows.splits >= 0)
    jobs = [
        Job(str(start), kept[start : start + _ROWS_PER_JOB]) for start in range(0, len(kept), _ROWS_PER_JOB)
    ]
    # One task, since sending rows to a worker costs more than converting them.
    return Reading(info, jobs, convert, account.left_out, jobs_per_task=len(jobs) + 1, job_name="block")


def files_reading(
    info: StoreInfo, rows: Rows, column: str, files: Sequence[Path | None], account: Account
) -> Reading:
    kept = np.flatnonzero(rows.splits >= 0)
    jobs, cells = [], rows.sheet.cells[column].iloc[kept]
    for place, cell, sample in zip(kept.tolist(), cells, rows.sample(kept, [b""] * len(kept)), strict=True):
        if file := files[place]:
            check_size(file)
            jobs.append(Job(sample.id, (file, sample)))
        else:
            reason = "no such file" if cell else "no path"
            account.left_out.append(LeftOut(sample.id, reason, str(cell), damaged=bool(cell)))
    is_edf = info.sampling_rate is not None
    return Reading(
        info,
        jobs,
        partial(_convert, info),
        account.left_out,
        jobs_per_task=4 if is_edf else 64,
        worker_megabytes=700 if is_edf else 240,
    )


def _convert(info: StoreInfo, job: Job) -> Iterator[Sample]:
    file, row = job.details
    try:
        blobs = (images if info.modality == "image" else signals).read(file, info)
    except DamagedFile as error:
        raise DamagedFile(error.reason, f"{file.name}: {error.detail}".removesuffix(": ")) from None
    except (ValueError, EOFError, OSError) as error:
        raise DamagedFile("unreadable file", f"{file.name}: {error}") from None
    groups = {**row.groups, info.score_group: row.id} if info.score_group else row.groups
    for number, blob in enumerate(blobs):
        yield Sample(f"{row.id}:{number}" if info.score_group else row.id, blob, row.label, row.split, groups)
