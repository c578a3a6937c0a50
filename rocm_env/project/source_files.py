"""Walks a project's own files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from rocm_env.core.not_source import is_not_source


def source_files(project: Path) -> Iterator[str]:
    """Their paths, in a fixed order. Environments, caches and earlier builds are passed over."""
    for folder, subfolders, names in os.walk(project):
        subfolders[:] = sorted(name for name in subfolders if not is_not_source(os.path.join(folder, name)))
        yield from (os.path.join(folder, name) for name in sorted(names))
