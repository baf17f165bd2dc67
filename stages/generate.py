"""Write a generated miniature of a dataset, in its owner's layout."""

import importlib

from rnc.files import whole
from stages.job import Job


def run(job: Job) -> None:
    miniature = importlib.import_module(f"rnc.datasets.{job.settings['dataset']}.miniature")
    with whole(job.path("out")) as draft:
        draft.mkdir()
        miniature.generate(draft, job.settings["size"], seed=0)
