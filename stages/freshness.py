"""Whether the code and libraries at hand are those that a job file was planned with."""

import hashlib
import os
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from rnc.errors import UserError
from stages.job import Job

ROOT = Path(__file__).parents[1]
# The entries of a job's `code` that are versions of libraries, not checksums of files.
LIBRARY = "library:"
PLAN_AGAIN = ("dvc", "repro", "--force", "--single-item", "plan")


def refuse_outdated(job: Job) -> None:
    """DVC would file the stage's outputs under a job that did not make them. A run by hand is not checked."""
    if "DVC_STAGE" not in os.environ:
        return
    files = [name for name in job.code if not name.startswith(LIBRARY) and checksum(name) != job.code[name]]
    if changed := [*files, *changed_libraries(job)]:
        raise UserError(
            f"{', '.join(changed)} changed after `plan` ran. Undo that, or run `{' '.join(PLAN_AGAIN)}` "
            "and then repeat, which reruns every stage that the change reaches."
        )


def libraries(job: Job) -> dict[str, str]:
    """The version of each that was installed when the job was planned."""
    entries = {key: entry for key, entry in job.code.items() if key.startswith(LIBRARY)}
    return {key.removeprefix(LIBRARY): entry.split()[0] for key, entry in entries.items()}


def changed_libraries(job: Job) -> list[str]:
    return [
        f"{name} ({planned} to {release(name)})"
        for name, planned in libraries(job).items()
        if release(name) not in (planned, None)
    ]


@cache
def installed(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def release(library: str) -> str | None:
    """The installed version less a build's label: torch 2.14.1+cpu is 2.14.1."""
    return (number := installed(library)) and number.partition("+")[0]


def checksum(name: str) -> str:
    file = ROOT / name
    return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else "absent"
