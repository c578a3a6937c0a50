"""Where the cache is."""

from __future__ import annotations

import os
from pathlib import Path


def cache_root() -> Path:
    if named := os.environ.get("ROCM_ENV_CACHE"):
        return Path(named).expanduser().resolve()
    return (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rocm-env").resolve()
