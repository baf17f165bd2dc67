"""A scratch copy of the project, driven by the commands that users type."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from mlflow import MlflowClient

ROOT = Path(__file__).parents[2]


class Workspace:
    def __init__(self, path, *, clone_of=None):
        self.path = path
        path.mkdir(exist_ok=True)
        # Unset, so that bytecode is written as on a user's machine. The rest would leak from `make test`.
        dropped = ("PYTHONDONTWRITEBYTECODE", "MAKEFLAGS", "MAKELEVEL", "JOBS", "DVC_ROOT", "PYTHONPATH")
        self.environment = {key: value for key, value in os.environ.items() if key not in dropped}
        self.environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        if clone_of:
            self.run("git", "clone", str(clone_of.path), ".")
            return
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file() and name != "dvc.lock" and not name.startswith("results/"):
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, path / name)
        self.run("git", "init")
        self.run("git", "config", "user.name", "test")
        self.run("git", "config", "user.email", "test@example.org")
        self.commit()

    def run(self, *command, status=0, **variables):
        done = subprocess.run(
            command,
            cwd=self.path,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == (status == 0), done.stdout[-5000:]
        return done.stdout

    def make(self, *arguments, **keywords):
        """With the running environment as its .venv."""
        venv = sys.prefix
        return self.run("make", f"VENV={venv}", f"--assume-old={venv}/.installed", *arguments, **keywords)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--no-gpg-sign", "--allow-empty", "--message", "scratch")

    def results(self, profile="smoke"):
        return pd.read_csv(self.path / "results" / profile / "results.csv")

    def json(self, name):
        return json.loads((self.path / name).read_text())

    def mlflow_runs(self):
        client = MlflowClient(f"sqlite:///{self.path}/mlflow.db")
        return client, client.search_runs([e.experiment_id for e in client.search_experiments()])


def stages_run(output):
    return set(re.findall(r"Running stage '([^']+)'", output))
