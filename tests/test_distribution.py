"""The wheel, built from the source distribution and installed in a folder outside the checkout."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.pipeline.workspace import ROOT, Workspace

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PIP = (sys.executable, "-m", "pip", "--quiet")


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    source.run(sys.executable, "-c", "from setuptools.build_meta import build_sdist; build_sdist('dist')")
    offline = ("--no-deps", "--no-index", "--no-cache-dir")
    source.run(*PIP, "wheel", *offline, "--no-build-isolation", *source.path.glob("dist/*"), "-w", "dist")
    folder = tmp_path_factory.mktemp("installed")
    source.run(*PIP, "install", *offline, "--target", folder, *source.path.glob("dist/*.whl"))
    return folder


def run(installed, folder, *command):
    programs = os.pathsep.join([str(installed / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PYTHONPATH": str(installed), "PATH": programs}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_wheel_writes_the_projects_own_files_and_dvc_runs_them(source, installed, tmp_path):
    assert run(installed, tmp_path, "python", "-c", "import rnc; print(rnc.__file__)").startswith(
        str(installed)
    )
    run(installed, tmp_path, "rnc", "init", "study")
    study = tmp_path / "study"
    written = run(installed, study, "git", "ls-files").split()
    for_developers = ("tests/", "benchmarks/", ".ci/", ".github/", "CHANGELOG.md")
    assert written == [
        name for name in source.run("git", "ls-files").split() if not name.startswith(for_developers)
    ]
    assert [name for name in written if (study / name).read_bytes() != (ROOT / name).read_bytes()] == []

    run(installed, study, "make", "profile", "VENV=")
    run(installed, study, "dvc", "repro", "prepare@smoke-skyfinder")
    assert (study / "data/smoke/skyfinder/store.h5").exists()
    assert not (study / ".venv").exists()


@pytest.mark.slow
def test_the_wheel_fits_without_the_pipelines_libraries_and_says_how_to_add_them(installed, tmp_path):
    (tmp_path / "rows.csv").write_text(
        "x,y\n" + "".join(f"{n % 37 / 3},{n % 37 + n / 99}\n" for n in range(99))
    )
    program = """
import sys
sys.modules.update(dict.fromkeys(["dvc", "mlflow", "mne", "ruamel", "requests", "skimage"]))
from rnc.cli.main import main
main("fit rows.csv --target y --out model --epochs 2".split())
main("init study".split())
"""
    output = run(installed, tmp_path, "python", "-c", program)
    assert (tmp_path / "model/weights.safetensors").exists()
    assert re.search(r"pip install 'rank-n-contrast\[pipeline\] @ file:///.*\.whl'", output)


def test_every_imported_library_is_declared():
    declared = names([*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["pipeline"]])
    imported = set()
    for file in [*ROOT.glob("rnc/**/*.py"), *ROOT.glob("stages/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    # Triton comes with torch wherever it can be used, and pydantic_core with pydantic.
    imported -= {"rnc", "stages", "triton", "pydantic_core", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert {module for module in imported if not names(providers.get(module, [])) & declared} == set()


def test_the_pins_satisfy_what_is_declared():
    lines = (line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalpha())
    pins = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    # The pins bring no desktop build that it would have to replace.
    pins["opencv-contrib-python-headless"] = pins["opencv-python-headless"]
    for group in (PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            assert pins[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_a_plain_install_asks_for_none_of_the_pipelines_tools():
    assert not names(PROJECT["dependencies"]) & {
        "dvc",
        "mlflow",
        "mne",
        "autoreject",
        "imagecorruptions-imaug",
    }
