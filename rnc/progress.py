"""Whether progress bars are drawn. A bar passes `disable=bars_hidden()`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_hidden = ContextVar("hidden", default=False)


def bars_hidden() -> bool:
    # tqdm reads its own variable only when it is given no `disable`.
    return _hidden.get() or bool(os.environ.get("TQDM_DISABLE"))


@contextmanager
def hide_bars(hidden: bool = True) -> Iterator[None]:
    token = _hidden.set(hidden)
    try:
        yield
    finally:
        _hidden.reset(token)
