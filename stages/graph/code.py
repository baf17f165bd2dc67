"""What a stage can import: the project's files, with their checksums, and libraries."""

import ast
from collections.abc import Iterable
from functools import cache

from rnc.errors import UserError
from stages.freshness import ROOT, checksum

# These only start or watch a run, so a change in them is no reason to repeat it.
OBSERVERS = ("rnc/tracking/", "stages/container/", "stages/freshness.py", "stages/provenance.py")
_checksum = cache(checksum)


def code_checksums(modules: Iterable[str]) -> dict[str, str]:
    """For `modules` and all of the project that they import, at any depth and inside functions too.

    A name that ends in `.*` stands for a whole package with its templates.
    """
    return {name: _checksum(name) for name in _reached(modules)}


def outside_imports(modules: Iterable[str]) -> set[str]:
    """The top-level modules from outside the project that the same files import."""
    tops = {module.partition(".")[0] for name in _reached(modules) for module in _imported(name)}
    return {top for top in tops if not _files(top)}


def _reached(modules: Iterable[str]) -> list[str]:
    waiting = []
    for module in modules:
        path = ROOT.joinpath(*module.removesuffix(".*").split("."))
        if not (path.is_dir() or path.with_suffix(".py").is_file()):
            raise UserError(f"A stage needs the module {module}, which the project lacks.")
        waiting += _files(module)
    found: set[str] = set()
    while waiting:
        if (name := waiting.pop()) not in found and not name.startswith(OBSERVERS):
            found.add(name)
            waiting += [file for module in _imported(name) for file in _files(module)]
    return sorted(found)


@cache
def _files(module: str) -> list[str]:
    """The module's file, and the `__init__.py` of each package above it."""
    parts = module.removesuffix(".*").split(".")
    path = ROOT.joinpath(*parts)
    files = [
        path.with_suffix(".py"),
        *(ROOT.joinpath(*parts[: n + 1], "__init__.py") for n in range(len(parts))),
    ]
    if module.endswith(".*"):
        files += [file for file in path.rglob("[!.]*") if "__pycache__" not in file.parts]
    return [file.relative_to(ROOT).as_posix() for file in files if file.is_file()]


@cache
def _imported(name: str) -> list[str]:
    # rnc/__init__.py offers the public names lazily. Following it would tie every stage to all of them.
    if (file := ROOT / name).suffix != ".py" or name == "rnc/__init__.py":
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
    return modules
