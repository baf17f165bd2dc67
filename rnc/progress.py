"""Whether progress bars are drawn. A bar passes `disable=bars_hidden()`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_hidden = ContextVar("hidden", default=False)


def bars_hidden() -> bool:
    return _hidden.get()


@contextmanager
def hide_bars(hidden: bool = True) -> Iterator[None]:
    token = _hidden.set(hidden)
    try:
        yield
    finally:
        _hidden.reset(token)
