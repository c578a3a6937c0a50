"""Lets Python use the bytecode that a conda package brings, so that a build does not compile torch anew.

rattler rounds a file's time to the nearest second, and bytecode holds it rounded down (prefix-dev/pixi#6900).
Python takes that second for an edit.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import struct
from typing import Any


def _is_as_unpacked(status: os.stat_result) -> bool:
    """An edit gives a finer time, and a file in which the installer replaced a prefix is no hard link."""
    return status.st_mtime_ns % 10**9 == 0 and status.st_nlink > 1


def _has_bytecode_of(source: str, seconds: int) -> bool:
    try:
        with open(importlib.util.cache_from_source(source), "rb") as handle:
            return handle.read(12) == importlib.util.MAGIC_NUMBER + struct.pack("<II", 0, seconds % 2**32)
    except OSError:
        return False


def _path_stats(_: Any, path: str) -> dict[str, float]:
    status = os.stat(path)
    rounded_up = _is_as_unpacked(status) and _has_bytecode_of(path, int(status.st_mtime) - 1)
    return {"mtime": status.st_mtime - rounded_up, "size": status.st_size}


def accept_rounded_times() -> None:
    loader: Any = importlib.machinery.SourceFileLoader
    loader.path_stats = _path_stats
