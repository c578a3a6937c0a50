"""An immutable copy of every header that is not the project's, named by its content.

Precompiled headers and cached objects refer to these paths, which mean the same bytes in every cell.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from rocm_env.core.digests import file_sha256, tree_files, value_digest
from rocm_env.core.files import locked, staged_directory


def store_folder(cache: Path) -> Path:
    return cache / "store"


def _is_intact(copy: Path, checksums: list[tuple[str, str]]) -> bool:
    try:
        return all(file_sha256(f"{copy}/{name}") == checksum for name, checksum in checksums)
    except OSError:
        return False


def snapshot(cache: Path, folder: Path, place: str = "include") -> Path:
    """Store `folder` as ENTRY/`place`, and return that path."""
    checksums = [(name, file_sha256(f"{folder}/{name}")) for name in tree_files(folder)]
    entry = store_folder(cache) / value_digest(place, checksums)
    with locked(cache / "locks" / entry.name):
        if not entry.exists() or not _is_intact(entry / place, checksums):
            shutil.rmtree(entry, ignore_errors=True)
            with staged_directory(entry) as staged:
                for parent in {"", *(os.path.dirname(name) for name, _ in checksums)}:
                    (staged / place / parent).mkdir(parents=True, exist_ok=True)
                for name, _ in checksums:
                    shutil.copyfile(f"{folder}/{name}", f"{staged}/{place}/{name}")
        os.utime(entry)
    return entry / place
