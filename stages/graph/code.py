"""Which source files a stage can import, and their checksums."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
# These only watch a run, so a change in them is no reason to repeat it.
OBSERVERS = ("rnc/tracking/", "stages/provenance.py")


def code_checksums(modules: Iterable[str]) -> dict[str, str]:
    """For `modules` and all of the project that they import, at any depth and inside functions too.

    A name that ends in `.*` stands for a whole package with its templates.
    """
    waiting = [file for module in modules for file in _files(module)]
    found: set[Path] = set()
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imported(file)
    names = sorted(file.relative_to(ROOT).as_posix() for file in found)
    return {name: _checksum(name) for name in names if not name.startswith(OBSERVERS)}


@cache
def _files(module: str) -> list[Path]:
    """The module's file, and the `__init__.py` of each package above it."""
    parts = module.removesuffix(".*").split(".")
    path = ROOT.joinpath(*parts)
    files = [
        path.with_suffix(".py"),
        *(ROOT.joinpath(*parts[: n + 1], "__init__.py") for n in range(len(parts))),
    ]
    if module.endswith(".*"):
        files += [file for file in path.rglob("[!.]*") if "__pycache__" not in file.parts]
    return [file for file in files if file.is_file()]


@cache
def _imported(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    modules: list[str] = []
    nodes: list[ast.AST] = [ast.parse(file.read_bytes(), file)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = file.relative_to(ROOT).parts[: -node.level] if node.level else ()
            module = ".".join(filter(None, [*package, node.module]))
            modules += [module, *(f"{module}.{alias.name}" for alias in node.names)]
        elif not isinstance(node, ast.expr):
            nodes += ast.iter_child_nodes(node)
    # rnc/__init__.py offers the public names lazily. Following it would tie every stage to all of them.
    return [] if file == ROOT / "rnc" / "__init__.py" else [path for name in modules for path in _files(name)]


@cache
def _checksum(name: str) -> str:
    return hashlib.sha256((ROOT / name).read_bytes()).hexdigest()[:16]
