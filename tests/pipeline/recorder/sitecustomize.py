"""On PYTHONPATH, this notes what each stage really imports and opens, in the folder STAGE_RECORDS."""

import atexit
import builtins
import json
import os
import sys
from pathlib import Path

imports, opened, plain_import = set(), set(), builtins.__import__


def noting_import(name, globals=None, locals=None, fromlist=(), level=0):
    if globals and not level:
        imports.add((globals.get("__file__") or "", name.partition(".")[0]))
    return plain_import(name, globals, locals, fromlist, level)


def note_reading(event, arguments):
    if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
        opened.add(os.fsdecode(arguments[0]))


def inside(names):
    paths = {Path(name).resolve() for name in list(names) if name}
    return sorted(
        str(p.relative_to(Path.cwd())) for p in paths if p.is_relative_to(Path.cwd()) and p.is_file()
    )


def save():
    files = inside(
        vars(module).get("__file__") for module in list(sys.modules.values()) if hasattr(module, "__dict__")
    )
    libraries = {file: sorted(n for by, n in list(imports) if by == str(Path.cwd() / file)) for file in files}
    record = {"imports": libraries, "opened": inside(opened)}
    Path(os.environ["STAGE_RECORDS"], Path(sys.orig_argv[3]).name).write_text(json.dumps(record))


if sys.orig_argv[1:3] == ["-m", "stages"]:
    builtins.__import__ = noting_import
    sys.addaudithook(note_reading)
    atexit.register(save)
