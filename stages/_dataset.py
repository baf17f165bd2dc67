"""What the data stages share."""

import importlib

from rnc.datasets.settings import DatasetSettings, package
from stages.job import Job


def dataset_settings(job: Job) -> DatasetSettings:
    module = importlib.import_module(f"{package(job.settings['dataset'])}.settings")
    return module.Settings.model_validate(job.settings["options"])
