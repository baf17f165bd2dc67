"""The first stage: check every setting, and write each other stage's job file."""

from dataclasses import asdict
from pathlib import Path

from rnc.errors import UserError, exit_on_user_error
from stages.graph.code import code_checksums
from stages.graph.files import PARAMS, RUNS, checked_layout, job_file, load_yaml, runs_text
from stages.job import Job, write_json


def main() -> None:
    layout = checked_layout(load_yaml(PARAMS))
    if runs_text(layout) != RUNS.read_text(encoding="utf-8"):
        raise UserError(
            f"these settings need other stages than {RUNS} lists. Run `make profile`, then repeat."
        )
    for stage in layout.stages():
        code = code_checksums(["stages.__main__", f"stages.{stage.module}", *stage.named])
        title = " ".join(stage.subject) or stage.module
        job = Job(stage.module, layout.profile, title, stage.settings, stage.paths, code)
        write_json(Path(job_file(layout.profile, stage)), asdict(job))


if __name__ == "__main__":
    with exit_on_user_error(str(PARAMS)):
        main()
