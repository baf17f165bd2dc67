"""List a local source, so that DVC notices when it changes. It runs every time."""

import hashlib
import json

from rnc.download.sources import survey
from stages._dataset import dataset_settings
from stages.job import Job, workspace, write_json


def run(job: Job) -> None:
    listing = json.dumps(survey(dataset_settings(job), workspace()))
    # Only a checksum, since the names may be private and this file is pushed.
    write_json(job.path("out"), {"sha256": hashlib.sha256(listing.encode()).hexdigest()})
