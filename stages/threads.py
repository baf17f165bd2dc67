"""Holding a stage to the threads in its job. Threads split sums, so their number sets the rounding."""

import os

from stages.job import Job

_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def pin_threads(job: Job) -> None:
    """Call this before NumPy or torch is imported. A job without a number leaves it to the environment."""
    if threads := job.settings.get("threads"):
        os.environ.update(dict.fromkeys(_VARIABLES, str(threads)))
        # Otherwise the libraries use fewer on a machine with fewer cores.
        os.environ.update(OMP_DYNAMIC="false", MKL_DYNAMIC="false")
