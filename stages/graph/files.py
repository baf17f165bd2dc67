"""params.yaml, which people edit, and runs.yaml, which is derived from it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from rnc.errors import UserError
from rnc.plan.params import Params
from rnc.plan.studies import make_plan
from rnc.settings import check_name
from stages.graph.jobs import GROUPS, Layout, Stage

PARAMS, RUNS = Path("params.yaml"), Path("runs.yaml")
# dvc.yaml cannot leave a dependency out. Where a stage has no such input, its job file stands in.
_OPTIONAL_INPUTS = {
    "search": ["start"],
    "pretrain": ["rate"],
    "baselines": ["rate"],
    "finetune": ["rate"],
    "heads": ["start"],
}
# The stages that a result rests on.
_RECORDED = ("prepare", "search", "train", "heads", "recipe", "evaluate")


def load_yaml(source: Path | str, *, keep_comments: bool = False) -> Any:
    """YAML 1.2, as DVC reads and writes it: 1e-05 is a number."""
    try:
        return YAML(typ="rt" if keep_comments else "safe").load(source)
    except YAMLError as error:
        raise UserError(f"This is not valid YAML.\n{error}") from None


def profile_checksum(params: Params, name: str) -> str:
    content = params.profiles[name].model_dump_json(exclude_defaults=True)
    return "profile-" + hashlib.sha256(content.encode()).hexdigest()[:12]


def checked_layout(values: Any) -> Layout:
    """The stages that the content of params.yaml asks for. Raises UserError for any wrong setting."""
    params = Params.parse(values)
    name = params.run.profile
    check_name(name, params.profiles, "run.profile")
    if params.run.copied_from != profile_checksum(params, name):
        raise UserError(
            f"`run:` is not a copy of today's `profiles.{name}`, so a change would be ignored. "
            f"Run `make profile PROFILE={name}`."
        )
    return Layout(params, make_plan(params))


def job_file(profile: str, stage: Stage) -> str:
    return f"outputs/{profile}/jobs/{'-'.join([stage.module, *stage.subject])}.json"


def stage_paths(profile: str, stage: Stage) -> dict[str, str]:
    """The stage's own, and where origins are recorded or read."""
    folder = f"outputs/{profile}/origins"
    if stage.module in _RECORDED:
        return stage.paths | {"origin": f"{folder}/{Path(job_file(profile, stage)).name}"}
    return stage.paths | ({"origins": folder} if stage.module == "report" else {})


def runs_text(layout: Layout) -> str:
    """The content of runs.yaml: for each group of dvc.yaml, its stages and their paths."""
    lines = ["# Written by `make profile` from params.yaml. Do not edit it.", f"profile: {layout.profile}"]
    stages = list(layout.stages())
    for group in GROUPS:
        members = [stage for stage in stages if stage.group == group]
        lines.append(f"{group}:" if members else f"{group}: {{}}")
        for stage in members:
            job = job_file(layout.profile, stage)
            item = {"job": job} | dict.fromkeys(_OPTIONAL_INPUTS.get(group, ()), job)
            item |= stage_paths(layout.profile, stage)
            lines.append(f"  {'-'.join([layout.profile, *stage.subject])}: {json.dumps(item)}")
    return "\n".join(lines) + "\n"
