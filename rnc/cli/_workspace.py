"""The files of a workspace. setup.py runs this module alone, so it imports nothing of rnc."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

# The folder in rnc/ that holds them in a wheel. Its name is no module's, so nothing can import from it.
CARRIED = "workspace-files"
_NAMES = (
    *("dvc.yaml", "params.yaml", "runs.yaml", "stages", "Makefile", "docker", "docs", "README.md", "LICENSE"),
    *("pyproject.toml", "setup.py", "requirements.txt"),
    *(".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore", ".dockerignore"),
)


def project_files(root: Path) -> dict[Path, Path]:
    """Each file's place in a workspace, and where it lies now."""
    return {path.relative_to(root): path for name in _NAMES for path in _files(root / name)}


def library_files(package: Path) -> dict[Path, Path]:
    found = (path for path in _files(package) if not path.is_relative_to(package / CARRIED))
    return {path.relative_to(package.parent): path for path in found}


def copy(files: Mapping[Path, Path], target: Path) -> None:
    for place, source in files.items():
        (target / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target / place)


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif path.name != "__pycache__":
        for entry in sorted(path.glob("[!.]*")):
            yield from _files(entry)
