"""What the training stages share."""

from typing import Any

from rnc.device import choose_device
from rnc.model import Model
from stages.job import Job


def surroundings(job: Job) -> dict[str, Any]:
    """The keyword arguments that every kind of training takes."""
    start = Model.load(job.path("start")) if "start" in job.paths else None
    return {"start": start, "device": choose_device(), "title": job.title}
