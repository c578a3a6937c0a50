"""Content digests of files, trees and plain values."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Collection, Iterator
from pathlib import Path

NOT_CONTENT = frozenset({"__pycache__", ".git", ".pixi"})
_CLOCK_STEP_SECONDS = 2
_settled: dict[tuple[object, ...], str] = {}


def file_sha256(path: Path | str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as handle:
        while block := handle.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def settled_sha256(path: Path) -> str:
    """`file_sha256`, read once in a process for as long as the file stays untouched."""
    status = path.stat()
    key = (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if key in _settled:
        return _settled[key]
    # A second write within the clock's step would leave the times as they are.
    is_settled = time.time() - max(status.st_mtime, status.st_ctime) > _CLOCK_STEP_SECONDS
    digest = file_sha256(path)
    if is_settled:
        _settled[key] = digest
    return digest


def value_digest(*values: object) -> str:
    """A digest of JSON-like values; paths count as their text."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:32]


def tree_files(root: Path, skip: Collection[str] = NOT_CONTENT) -> Iterator[str]:
    """Relative names of the files under `root`, in a fixed order. Links are followed, loops are not."""

    def walk(folder: str, prefix: str, parents: frozenset[str]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in parents:
            return
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.name in skip:
                continue
            if entry.is_dir():
                yield from walk(entry.path, f"{prefix}{entry.name}/", parents | {real})
            elif entry.is_file():
                yield prefix + entry.name

    return walk(str(root), "", frozenset())


def tree_digest(root: Path, skip: Collection[str] = NOT_CONTENT) -> str:
    """A digest of the names and bytes under `root`, or of the one file that it is."""
    if root.is_file():
        return value_digest(file_sha256(root))
    return value_digest([(name, file_sha256(f"{root}/{name}")) for name in tree_files(root, skip)])
