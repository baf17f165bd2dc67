"""`make profile`: copy a profile into `run:`, apply overrides, and list its stages in runs.yaml."""

import argparse
import io
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from rnc.datasets.settings import built_in_datasets
from rnc.errors import UserError, exit_on_user_error
from rnc.files import whole
from rnc.plan.params import Params, own_datasets
from rnc.settings import check_name
from stages.freshness import PLAN_AGAIN, changed_libraries
from stages.graph.files import PARAMS, RUNS, checked_layout, load_yaml, profile_checksum, runs_text
from stages.job import Job


def activate(profile: str | None, overrides: Sequence[str]) -> None:
    """Nothing is written unless every setting is valid."""
    document = load_yaml(PARAMS, keep_comments=True)
    in_run = [override for override in overrides if override.startswith("run.")]
    for override in overrides:
        if override not in in_run:
            _apply(document, override)
    if profile:
        check_name(profile, document["profiles"], "PROFILE")
        document["run"] = _styled(
            {"profile": profile, "copied_from": "", **_plain(document["profiles"][profile])}
        )
        document["run"]["copied_from"] = profile_checksum(Params.parse(_plain(document)), profile)
    for override in in_run:
        _apply(document, override)
    added = _add_own_setups(document)

    runs = runs_text(checked_layout(_plain(document)))
    if profile or overrides or added:
        yaml, text = YAML(), io.StringIO()
        yaml.width = 4096
        yaml.dump(document, text)
        _write(PARAMS, text.getvalue())
    _write(RUNS, runs)


def _add_own_setups(document: Any) -> bool:
    """Complete the setup of each own file in the run. What it already has is kept."""
    values = _plain(document)
    setups = values.get("run", {}).pop("setups", {})
    params = Params.parse(values)
    own = [name for name in own_datasets(params.run.datasets) if not params.run.generated_samples]
    lacking = [name for name in own if not setups.get(name, {}).keys() >= {"encoder", "views", "studies"}]
    for name in lacking:
        from stages.graph.own_setups import own_setup  # pandas is slow to import.

        derived = own_setup(name, params.dataset_settings(name), params.run.budget)
        # Beside built-in datasets, the profile's rates were chosen on those.
        derived["searched"] = not setups.keys().isdisjoint(built_in_datasets())
        given = setups.get(name, {})
        views = {"views": derived["views"] | given.get("views", {})}
        document["run"].setdefault("setups", {})[name] = _styled(derived | given | views)
    return bool(lacking)


def follow_libraries() -> int:
    """Plan again if other versions are now installed, which DVC cannot see. Returns the exit status."""
    files = Path("outputs", load_yaml(RUNS)["profile"], "jobs").glob("*.json")
    # In a container, stages use the image's libraries.
    if os.environ.get("RNC_ENGINE") or not any(changed_libraries(Job.load(file)) for file in files):
        return 0
    return subprocess.call([sys.executable, "-m", *PLAN_AGAIN])


def _apply(document: Any, override: str) -> None:
    key, equals, value = override.partition("=")
    if not equals:
        raise UserError(f"SET takes key=value, not {override!r}. Quote a value that holds spaces.")
    *parents, last = key.split(".")
    for depth, parent in enumerate(parents, start=1):
        document = document.setdefault(parent, {})
        if not isinstance(document, dict):
            raise UserError(f"{key}: {'.'.join(parents[:depth])} holds a value, not settings.")
    document[last] = _styled(load_yaml(value))


def _plain(document: Any) -> Any:
    return json.loads(json.dumps(document, default=str))


def _styled(value: Any) -> Any:
    """Lists, and blocks of plain values, on one line each."""
    if not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        styled: Any = CommentedSeq(map(_styled, value))
    else:
        styled = CommentedMap((key, _styled(item)) for key, item in value.items())
    if isinstance(value, list) or not any(isinstance(item, dict | list) for item in value.values()):
        styled.fa.set_flow_style()
    return styled


def _write(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        with whole(path) as draft:
            draft.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", help="default: keep `run:` as it is")
    parser.add_argument("--set", type=shlex.split, default=[], help="'a.b=1 c=2'")
    arguments = parser.parse_args()
    with exit_on_user_error(str(PARAMS)):
        activate(arguments.profile, arguments.set)
    sys.exit(follow_libraries())
