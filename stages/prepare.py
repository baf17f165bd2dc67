"""Turn a dataset's files into its sample store and data card."""

import json

from rnc.download.sources import open_miniature, open_reading, restore
from rnc.prepare.build import prepare
from stages._dataset import dataset_settings
from stages.job import Job, workspace


def run(job: Job) -> None:
    name, generated, settings = job.settings["dataset"], job.settings["generated"], dataset_settings(job)
    if generated:
        reading = open_miniature(name, settings, job.path("source"))
    else:
        restore(name, settings, workspace(), job.downloads, json.loads(job.path("manifest").read_bytes()))
        reading = open_reading(name, settings, workspace(), job.downloads)
    prepare(
        reading, job.path("out"), job.path("card"), max_bad_share=settings.max_bad_share, generated=generated
    )
