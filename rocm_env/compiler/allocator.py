"""Runs clang on jemalloc with huge pages, which saves it time and changes nothing that it writes."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from rocm_env.core.process import is_one_word

# A compile is short, so memory that it frees is kept for reuse rather than handed back.
_KEEP_FREED = "dirty_decay_ms:-1,muzzy_decay_ms:-1"
# clang outgrows many large buffers. Their memory serves blocks of any size, and no block is padded.
_REUSE_LARGE = "oversize_threshold:0,lg_extent_max_active_fit:64,cache_oblivious:false"
_OPTIONS = f"thp:always,metadata_thp:always,{_KEEP_FREED},{_REUSE_LARGE}"


def _preloading(library: str) -> dict[str, str]:
    return {**os.environ, "LD_PRELOAD": library, "MALLOC_CONF": _OPTIONS}


def allocator_environment(library: str) -> dict[str, str] | None:
    """None for this process's own. What the user preloads may be an allocator too, and is left alone."""
    return _preloading(library) if library and not os.environ.get("LD_PRELOAD") else None


def find_allocator(clang: Path, prefix: Path) -> str:
    """Empty unless this clang starts with it, and neither it nor the kernel has a complaint."""
    library = prefix / "lib/libjemalloc.so.2"
    if not library.is_file() or not is_one_word(library):  # the loader splits and expands LD_PRELOAD
        return ""
    trial = subprocess.run(
        [clang, "--version"], env=_preloading(str(library)), capture_output=True, check=False
    )
    return "" if trial.returncode or trial.stderr else str(library)
