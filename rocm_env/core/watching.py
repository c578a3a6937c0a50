"""Lets a command show what the library is doing for it. Each thread has its own watcher."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path


class Watcher:
    """This one shows nothing."""

    def waiting(self, what: str) -> None:
        """`what` completes the words "waiting for", and is empty once the wait is over."""

    def running(self, command: Sequence[str | Path], log: Path) -> None:
        """A program starts, whose output goes to `log`."""

    def output(self, line: str) -> None:
        """A line of that program's."""


_NOBODY = Watcher()
_current = ContextVar[Watcher]("watcher")


def watcher() -> Watcher:
    return _current.get(_NOBODY)


@contextmanager
def watched_by(new: Watcher) -> Iterator[None]:
    token = _current.set(new)
    try:
        yield
    finally:
        _current.reset(token)
