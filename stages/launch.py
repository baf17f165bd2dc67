"""Handing a training stage to torchrun, which starts it again as several workers."""

import os
import shlex
import sys
from pathlib import Path

from rnc.errors import UserError

SPREAD = ("search", "train")
TRACKED = (*SPREAD, "heads", "recipe", "evaluate", "report")
_EXAMPLE = "RNC_LAUNCHER='torchrun --standalone --nproc-per-node 4'"


def launch(stage: str, job_file: Path) -> bool:
    """Replace this process with RNC_LAUNCHER, if that is set and the stage trains an encoder.

    Otherwise return whether this process is the one that records the stage.
    """
    if "TORCHELASTIC_RUN_ID" in os.environ:
        if stage not in SPREAD:
            raise UserError(f"Only stages that train an encoder run under torchrun. Run {stage} without it.")
        if not (leads := os.environ["RANK"] == "0"):
            os.environ["TQDM_DISABLE"] = "1"
        return leads
    if stage in SPREAD and (launcher := os.environ.get("RNC_LAUNCHER", "").strip()):
        # Any other command would start unrelated copies, which would each come back here.
        if "torchrun" not in launcher:
            raise UserError(f"RNC_LAUNCHER must be a command that runs torchrun, as in {_EXAMPLE}.")
        replace_process(
            [*words_of("RNC_LAUNCHER"), "--no-python", sys.executable, "-m", "stages", str(job_file)]
        )
    return True


def replace_process(command: list[str]) -> None:
    """With a command that RNC_LAUNCHER gave."""
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise UserError(
            f"RNC_LAUNCHER cannot be run ({command[0]}: {error.strerror}). Try {_EXAMPLE}."
        ) from None


def words_of(variable: str) -> list[str]:
    """An environment variable, split as a shell would split it."""
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise UserError(f"{variable} cannot be split into words: {error}.") from None
