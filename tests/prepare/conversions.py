"""Conversions for tests, in a module that worker processes can import."""

import os

from rnc.prepare.reading import DamagedFile, LeftOut, Note
from rnc.store import SPLITS, Sample


def convert(job):
    number = int(job.id)
    yield Note(job.id, {"process": os.getpid()})
    groups = {"own": job.id, "shared": f"g{number % 2}" if number % 3 else "g0"}
    yield Sample(job.id, job.id.encode() * 50, (number / 2,), SPLITS[number % 3], groups)
    if job.details == "raises":
        raise OSError(f"cannot open '/home/me/my data/{job.id}.jpg' with {object()}")
    if job.details == "damaged":
        raise DamagedFile("truncated image", "5 bytes")
    if job.details == "half damaged":
        yield LeftOut(f"{job.id}b", "flat", damaged=True)
    if job.details == "no memory":
        raise MemoryError
    if job.details == "dies":
        os._exit(1)
