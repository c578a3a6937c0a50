"""Keeps what native code writes to stderr during a test. pytest's own capture is lost in a crash.

HIP aborts after a memory fault, and many projects abort on any GPU error, so these words are often the cause.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STDERR = 2
_KEPT_BYTES = 20_000


@contextmanager
def stderr_through(path: Path) -> Iterator[None]:
    """The text stays in the file only if the process dies meanwhile. Otherwise it goes on to stderr."""
    real = os.dup(_STDERR)
    with path.open("wb") as kept:
        os.dup2(kept.fileno(), _STDERR)
    try:
        yield
    finally:
        os.dup2(real, _STDERR)
        with os.fdopen(real, "wb") as stream:
            stream.write(path.read_bytes())
        path.write_bytes(b"")


def take_last_words(path: Path) -> str:
    if not path.exists():
        return ""
    words = path.read_bytes()[-_KEPT_BYTES:]
    path.write_bytes(b"")
    return words.decode(errors="replace").strip()
