"""Writes that are whole or absent, and locks between processes."""

from __future__ import annotations

import errno
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rocm_env.core.watching import watcher

if sys.platform == "win32":
    from rocm_env.core.win32 import lock_file as lock_file
else:
    import fcntl

    def lock_file(descriptor: int, *, shared: bool, wait: bool) -> bool:
        """Whether the lock is held. It lasts until the file is closed."""
        try:
            fcntl.flock(
                descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
            )
        except BlockingIOError:
            return False
        return True


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a temporary name that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield temporary
        os.replace(temporary, path)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # which names no file, or a copy's source
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def staged_directory(path: Path) -> Iterator[Path]:
    """Yield an empty folder that becomes `path` if the block succeeds. The first writer wins a race."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = Path(tempfile.mkdtemp(dir=path.parent, prefix=".", suffix=".partial"))
    try:
        yield temporary
        temporary.chmod(0o755)
        try:
            temporary.rename(path)
        except OSError:
            if not path.is_dir():
                raise
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_file(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    with staged_file(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        if executable:
            temporary.chmod(0o755)


def write_json(path: Path, value: object) -> None:
    write_file(path, json.dumps(value, indent=1, sort_keys=True) + "\n")


def copy_file(source: Path, destination: Path) -> None:
    with staged_file(destination) as temporary:
        shutil.copyfile(source, temporary)


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False, holder: str = "") -> Iterator[bool]:
    """Hold a lock, which the kernel drops if the process dies. Yields whether it is held.

    `holder` tells the user what a wait is for.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as handle:
        held = lock_file(handle.fileno(), shared=shared, wait=False)
        if wait and not held:
            watcher().waiting(holder or f"another build, which holds {path}")
            held = lock_file(handle.fileno(), shared=shared, wait=True)
            watcher().waiting("")
        yield held


@contextmanager
def locked_for_reading(path: Path, holder: str = "") -> Iterator[None]:
    """A shared lock, which works in a folder that the user cannot write to as well."""
    if os.access(path if path.exists() else path.parent, os.W_OK):
        with locked(path, shared=True, holder=holder):
            yield
    elif path.exists():
        with path.open("rb") as handle:
            lock_file(handle.fileno(), shared=True, wait=True)
            yield
    else:
        yield
