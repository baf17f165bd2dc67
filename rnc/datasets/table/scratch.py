"""The store through which a user's rows reach a network."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from rnc.store import Store

T = TypeVar("T")


def scratch_store(fill: Callable[[Path], T]) -> tuple[Store, T]:
    """The store that `fill` writes, and its result. It is open but removed, so a kill leaves no copy."""
    with tempfile.TemporaryDirectory(prefix="rnc-", ignore_cleanup_errors=True) as folder:
        result = fill(path := Path(folder, "store.h5"))
        store = Store(path)
    if path.exists():  # Windows cannot remove an open file.
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return store, result
