"""`rnc init DIR`. A workspace holds the code too, since DVC reruns a stage when its code changes."""

import argparse
import filecmp
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from rnc.cli._install import pipeline_command
from rnc.cli._workspace import CARRIED, copy, library_files, project_files
from rnc.errors import UserError

_PACKAGE = Path(__file__).parents[1]
# The first commit is the tool's, and so works before git knows the user's name.
_COMMITTER = ("-c", "user.name=rnc init", "-c", "user.email=rnc@localhost", "-c", "commit.gpgsign=false")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="new or existing; no file in it is replaced")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    if not shutil.which("git"):
        raise UserError("DVC needs git. On Debian or Ubuntu, run `sudo apt-get install git`.")
    # Installed from a wheel, or else running from a checkout.
    root = _PACKAGE / CARRIED if (_PACKAGE / CARRIED).is_dir() else _PACKAGE.parent
    files = project_files(root) | library_files(_PACKAGE)
    try:
        copy(_missing(files, folder), folder)
    except OSError as error:
        raise UserError(f"Could not write the workspace: {error}") from None
    if not (folder / ".git").exists():
        _git(folder, "init", "--quiet")
        _git(folder, "add", "--force", "--", *map(str, files))
        _git(folder, *_COMMITTER, "commit", "--quiet", "--no-verify", "--message=Start a workspace")

    install = [] if find_spec("dvc") and find_spec("imagecorruptions") else [pipeline_command()]
    steps = [*install, f"cd {shlex.quote(str(folder))}", "dvc repro"]
    print(f"Wrote a workspace to {folder}. With this environment active, run the smoke profile:")
    print("\n".join(f"  {step}" for step in steps))
    print("`make` there installs the pinned versions in .venv; `make VENV=` uses the active environment.")


def _missing(files: dict[Path, Path], folder: Path) -> dict[Path, Path]:
    """Those that `folder` lacks. It may hold the others only unchanged."""
    present = {place for place in files if (folder / place).exists() or (folder / place).is_symlink()}
    if other := sorted(str(p) for p in present if not filecmp.cmp(files[p], folder / p, shallow=False)):
        more = f" and {len(other) - 3} more" if len(other) > 3 else ""
        raise UserError(
            f"{folder} has its own {', '.join(other[:3])}{more}, so nothing was written. Use a new folder."
        )
    return {place: source for place, source in files.items() if place not in present}


def _git(folder: Path, *words: str) -> None:
    if (done := subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True)).returncode:
        raise UserError(f"The files are written, but git could not record them: {done.stderr.strip()}")
