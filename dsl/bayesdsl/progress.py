"""Long calculations say how far they have got, to whichever front end is listening."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Listener: TypeAlias = Callable[[str], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report_progress(message: str) -> None:
    if listener := _listener.get():
        listener(message)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """For as long as it lasts, in this thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def within(prefix: str) -> AbstractContextManager[None]:
    """Says which part of a larger job the inner steps belong to."""
    outer = _listener.get()
    return listening(outer and (lambda message: outer(f"{prefix}: {message}")))
