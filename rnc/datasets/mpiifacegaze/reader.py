"""MPIIFaceGaze in either edition, as faces labelled with (pitch, yaw) in degrees and split by person."""

import re
from functools import partial
from pathlib import Path

from rnc.datasets.mpiifacegaze import normalised
from rnc.datasets.mpiifacegaze.settings import Settings
from rnc.errors import UserError
from rnc.prepare.archive import Files
from rnc.prepare.reading import Job, LeftOut, Reading
from rnc.prepare.splits import split_groups
from rnc.store import StoreInfo

_INFO = StoreInfo(
    dataset="mpiifacegaze",
    modality="image",
    label_names=("pitch", "yaw"),
    unit="degrees",
    label_distance="angular",
    dependent_group="person",
)


def read(source: Path, settings: Settings) -> Reading:
    """Raises UserError unless `source` holds exactly one copy of one edition."""
    files = Files(source)
    # The folder above differs between the owners' archives, so only the end of a name is matched.
    matrices, tables = _by_person(files, r"(p\d\d)\.mat"), _by_person(files, r"(p\d\d)/\1\.txt")
    if bool(matrices) == bool(tables):
        raise UserError(
            f"{source} holds {'both editions' if tables else 'neither edition'} of MPIIFaceGaze. Set "
            "datasets.mpiifacegaze.source to the normalised one (p00.mat) or the raw one (p00/p00.txt)."
        )
    splits = split_groups(matrices or tables, settings.val_share, settings.test_share, settings.seed)
    if matrices:
        people = [
            Job(name, (files.member(name), person, splits[person])) for person, name in matrices.items()
        ]
        convert = partial(normalised.convert, settings.stored_size)
        return Reading(_INFO, people, convert, jobs_per_task=1, worker_megabytes=600)

    # Only this edition needs OpenCV and SciPy.
    from rnc.datasets.mpiifacegaze import raw

    frames = list(raw.list_frames(files, tables, splits, settings))
    return Reading(
        _INFO,
        jobs=[frame for frame in frames if isinstance(frame, Job)],
        convert=partial(raw.convert, settings.stored_size),
        left_out=[frame for frame in frames if isinstance(frame, LeftOut)],
    )


def _by_person(files: Files, pattern: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in files.names:
        if (match := re.search(rf"(?:^|/){pattern}$", name)) and found.setdefault(match[1], name) != name:
            raise UserError(
                f"MPIIFaceGaze's source holds both {found[match[1]]} and {name}. "
                "Set datasets.mpiifacegaze.source to one copy."
            )
    return dict(sorted(found.items()))
