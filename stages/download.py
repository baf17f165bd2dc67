"""Fetch what a dataset's settings give as addresses, and write a manifest. Local sources are not copied."""

from pathlib import Path

from rnc.download.sources import obtain
from stages._dataset import dataset_settings
from stages.job import Job, workspace, write_json


def run(job: Job) -> None:
    root = Path.cwd() if job.settings["generated"] else workspace()
    write_json(job.path("out"), obtain(job.settings["dataset"], dataset_settings(job), root, job.downloads))
