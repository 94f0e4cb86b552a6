"""Lets deep code report progress without knowing who is watching. Nobody is, unless `watched_by` says so."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Watcher = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("vidtell")


@contextmanager
def unwatched(name: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


_watcher: ContextVar[Watcher] = ContextVar("watcher", default=unwatched)


def task(name: str, total: float | None) -> AbstractContextManager[Advance]:
    """Opens a task of `total` units (None if unknown); call what it yields with each amount done."""
    return _watcher.get()(name, total)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
