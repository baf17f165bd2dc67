"""List a local source, so that DVC notices when it changes. It runs every time."""

from rnc.download.sources import survey
from stages._dataset import dataset_settings
from stages.job import Job, workspace, write_json


def run(job: Job) -> None:
    write_json(job.path("out"), survey(dataset_settings(job), workspace()))
