"""Compares paths that may lie on different drives, or be different names for one place.

The build's shim loads this file by its path, so it imports nothing from rocm_env.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path


def path_within(path: Path | str, root: Path | str) -> Path | None:
    """The way from `root` down to `path`, under whatever drive letter or alias either is spelled."""
    real, real_root = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    if real.is_relative_to(real_root):
        return real.relative_to(real_root)
    # Network drives and RAM disks have aliases that realpath cannot see through.
    for folder in (real, *real.parents):
        with contextlib.suppress(OSError):
            if folder.stat().st_ino and folder.samefile(real_root):
                return real.relative_to(folder)
    return None


def relative_or_absolute(path: Path | str, start: Path | str = ".") -> str:
    """`os.path.relpath`, which on Windows sees through aliases, and is absolute across drives."""
    if os.name != "nt":
        return os.path.relpath(path, start)
    if (inside := path_within(path, start)) is not None:
        return inside.as_posix()
    real = os.path.realpath(path)
    with contextlib.suppress(ValueError):
        real = os.path.relpath(real, os.path.realpath(start))
    return Path(real).as_posix()
