"""What a stage is given."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from rnc.files import whole


def workspace() -> Path:
    """The user's checkout. A queued experiment runs in a copy, which lacks local sources and mlflow.db."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


@dataclass(frozen=True)
class Job:
    """The content of a job file. A stage reads no other settings, so it reruns exactly when this changes."""

    # The module in stages/ that runs it.
    stage: str
    profile: str
    title: str
    settings: dict[str, Any]
    paths: dict[str, str]
    # The checksum of each source file that it can import, and the version of each library.
    code: dict[str, str]

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))

    def path(self, key: str) -> Path:
        return Path(self.paths[key])

    @property
    def downloads(self) -> Path:
        """Outside the stage's outputs, which DVC deletes first: downloads resume, and profiles share them."""
        return workspace() / "data" / "downloads" / self.settings["dataset"]

    @property
    def checkpoints(self) -> Path:
        """Outside the stage's outputs and outside an experiment's copy, both of which DVC deletes."""
        return workspace() / "outputs" / self.profile / "checkpoints"


def write_json(path: Path, content: Any) -> None:
    with whole(path) as draft:
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
