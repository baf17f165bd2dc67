"""The folder that a user names for a model. Nothing but an earlier model is ever replaced."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rnc.errors import UserError
from rnc.files import whole
from rnc.model import DESCRIPTION, FILES

SUMMARY, PLOT, BASELINE = "summary.txt", "held_out.png", "l1_baseline"


class Destination:
    """Raises UserError at once if a model could not be put at `path`. `switch` is how to ask to overwrite."""

    def __init__(self, path: Path, overwrite: bool, switch: str) -> None:
        # A link stays, and the folder behind it is replaced.
        self.name, self._path = path, Path(os.path.realpath(path))
        self._overwrite, self._switch = overwrite, switch
        with self._writing():
            self._check()
            tempfile.TemporaryFile(dir=next(p for p in self._path.parents if p.exists())).close()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a path at which to write the folder, which takes its place when it is complete."""
        with self._writing(), whole(self._path) as draft:
            yield draft
            try:
                self._check()
            except UserError as error:
                # The place was taken during training, whose work is worth keeping too.
                kept = draft.replace(tempfile.mkdtemp(prefix=f"{self._path.name}-", dir=self._path.parent))
                raise UserError(f"{error} The new model is in {kept}.") from None
        # What is there now is this run's own.
        self._overwrite = True

    def _check(self) -> None:
        name, path = self.name, self._path
        if not path.exists():
            return
        if not path.is_dir():
            raise UserError(f"{name} is a file. Name a new folder for the model.")
        if path == Path.cwd() or path.is_mount():
            raise UserError(f"A model is a folder of its own. Name a new one, such as {name / 'model'}.")
        if not any(path.iterdir()):
            return
        if not _is_model(path):
            raise UserError(f"{name} is not a model, so it is never replaced. Name a new or empty folder.")
        if not self._overwrite:
            raise UserError(f"{name} already holds a model. Name another folder, or pass {self._switch}.")
        if others := _other_files(path):
            raise UserError(
                f"Replacing {name} would delete {others[0].relative_to(path)}, which is no part of a model. "
                "Move it, or name another folder."
            )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"A model cannot be written to {self.name}: {error.strerror}.") from error


def _is_model(folder: Path) -> bool:
    try:
        return {"format_version", "heads", "spec"} <= set(json.loads((folder / DESCRIPTION).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def _other_files(model: Path) -> list[Path]:
    others = []
    for path in sorted(model.iterdir()):
        if path.name == BASELINE and _is_model(path):
            others += _other_files(path)
        elif path.name not in (*FILES, SUMMARY, PLOT) or not path.is_file():
            others.append(path)
    return others
