"""Runs clang on jemalloc with huge pages, which saves it time and changes nothing that it writes."""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

# A compile is short, so memory that it frees is kept for reuse rather than handed back.
_OPTIONS = "thp:always,metadata_thp:always,dirty_decay_ms:-1,muzzy_decay_ms:-1"


def allocator_environment(library: str) -> dict[str, str] | None:
    """None for this process's own. What the user preloads may be an allocator too, and is left alone."""
    if not library or os.environ.get("LD_PRELOAD"):
        return None
    return {**os.environ, "LD_PRELOAD": library, "MALLOC_CONF": _OPTIONS}


def find_allocator(clang: Path, prefix: Path) -> str:
    """Empty unless this clang starts with it, and neither it nor the kernel has a complaint."""
    library = str(prefix / "lib/libjemalloc.so.2")
    if not os.path.isfile(library) or re.search(r"[\s:$]", library):  # the loader would split or expand those
        return ""
    trial = subprocess.run(
        [clang, "--version"], env=allocator_environment(library), capture_output=True, check=False
    )
    return "" if trial.returncode or trial.stderr else library
