"""Adds to the distributions what `rnc init` copies. The rest of the build is in pyproject.toml."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

workspace = runpy.run_path("rnc/cli/_workspace.py")


class BuildWithWorkspace(build_py):
    def get_source_files(self) -> list[str]:
        """What the source distribution holds."""
        return [*super().get_source_files(), *map(str, workspace["project_files"](Path()))]

    def run(self) -> None:
        if self.editable_mode:  # The checkout itself is then the source.
            return
        # An earlier build may have left files that the project no longer has.
        shutil.rmtree(Path(self.build_lib, "rnc"), ignore_errors=True)
        super().run()
        carried = Path(self.build_lib, "rnc", workspace["CARRIED"])
        workspace["copy"](workspace["project_files"](Path()), carried)


setup(cmdclass={"build_py": BuildWithWorkspace})
