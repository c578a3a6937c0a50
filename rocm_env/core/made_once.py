"""Cache folders that cannot be moved, such as environments, and so are made in place."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from rocm_env.core.cache import cache_root
from rocm_env.core.files import locked

COMPLETE_MARKER = ".complete"


def is_made(folder: Path) -> bool:
    return (folder / COMPLETE_MARKER).exists()


def made_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Has `fill` make the folder, unless a process has finished it before. A half-made one is made anew."""
    with locked(cache_root() / "locks" / folder.name):
        if not is_made(folder):
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / COMPLETE_MARKER).touch()
        os.utime(folder)  # pruning goes by this time
    return folder
