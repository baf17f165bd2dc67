"""What a dataset's reader hands over: a cheap listing, and the costly step that workers run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rnc.store import Sample, StoreInfo


@dataclass(frozen=True)
class LeftOut:
    """A file or sample that is not in the store."""

    id: str
    # A short phrase shared by all cases of one kind, which the card counts: "truncated image".
    reason: str
    detail: str = ""
    # Damage counts towards `max_bad_share`; leaving out by rule (no label, outside the hours) does not.
    damaged: bool = False


@dataclass(frozen=True)
class Note:
    """Something measured on the way, for `Reading.describe`."""

    id: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Job:
    """One unit of work, usually one file. If converting it raises, it is left out as damaged."""

    id: str
    # Anything picklable that `Reading.convert` needs.
    details: Any


@dataclass(frozen=True)
class Reading:
    info: StoreInfo
    jobs: Sequence[Job]
    # Picklable; runs in worker processes. Its results keep the order of `jobs`.
    convert: Callable[[Job], Iterable[Sample | LeftOut | Note]]
    left_out: Sequence[LeftOut] = field(default_factory=list)
    # Many for single images, one for a long recording. It bounds the memory in flight.
    jobs_per_task: int = 64
    # The most that one worker takes on the real distribution. It bounds the number of workers.
    worker_megabytes: int = 120
    # What the progress bar calls a job.
    job_name: str = "file"
    # Writes extra files into the card's folder, and returns Markdown for the card.
    describe: Callable[[Sequence[Note], Path], str] | None = None


class DamagedFile(ValueError):
    """Raised while converting a job, to give the card a better reason than "unreadable file"."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason, self.detail = reason, detail
