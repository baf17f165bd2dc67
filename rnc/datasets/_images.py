"""What the readers of image files share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rnc.prepare.images import stored_image
from rnc.prepare.member import Member
from rnc.prepare.reading import Job
from rnc.store import Sample, Split

# Crawlers saved images of a pixel or so where a photograph had gone.
_SMALLEST_PHOTOGRAPH = 8


class LabelledFile(NamedTuple):
    member: Member
    label: float
    split: Split
    groups: Mapping[str, str]


@dataclass(frozen=True)
class ImageConverter:
    """Converts a job whose details are a LabelledFile."""

    stored_size: int
    password: bytes | None = field(default=None, repr=False)

    def __call__(self, job: Job) -> Iterator[Sample]:
        member, label, split, groups = job.details
        data = stored_image(member.read(self.password), self.stored_size, min_side=_SMALLEST_PHOTOGRAPH)
        yield Sample(job.id, data, (label,), split, groups)


def is_jpeg(name: str) -> bool:
    return name.lower().endswith((".jpg", ".jpeg"))
