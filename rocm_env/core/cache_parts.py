"""Tells rocm-env's entries in the cache from anything else: the user may keep files in the same folder.

An entry is known by its name, and where other programs use such names too, by something that only
rocm-env leaves with it. That holds for the caches of earlier releases as well.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

_DIGEST = "[0-9a-f]{32}"
_NAMED_BY_DIGEST = rf"([\w.+-]+-)?{_DIGEST}(-{_DIGEST})?"
_CELL = r".+-gfx\w+-py3\.\d+-[0-9a-f]{8}"
_BITCODE = "[0-9a-f]{64}"
_ARCHIVE = r"[^/]+\.(tar(\.\w+)?|tgz|zip|whl|deb)"
_MARKS = ("checksums.json", ".complete")


def _has_mark(cache: Path, entry: Path) -> bool:
    return entry.is_dir() and (
        (cache / "locks" / entry.name).is_file() or any((entry / mark).is_file() for mark in _MARKS)
    )


def _logs_a_command(cache: Path, entry: Path) -> bool:
    with entry.open("rb") as log:
        first = log.readline(1 << 16)
    return first.startswith(b"$ ") and (b"rattler-build" in first or b"rocm_env" in first)


def _holds_bytecode(cache: Path, entry: Path) -> bool:
    names = [name for _, _, files in os.walk(entry) for name in files]
    return bool(names) and all(re.search(r"\.cpython-\d+(\.opt-\d)?\.pyc$", name) for name in names)


@dataclass(frozen=True)
class _Kind:
    depth: str  # a glob below the part's folder
    name: str  # a pattern for the path below that folder
    is_proven: Callable[[Path, Path], bool] = lambda cache, entry: True


PARTS = {
    "builds": [_Kind("*", _CELL)],
    "bytecode": [_Kind("*", ".+", _holds_bytecode)],
    "ccache": [_Kind("?/?", "[0-9a-f]/[0-9a-f]")],
    "conda-names": [_Kind("*", rf"{_DIGEST}\.json")],
    "canaries": [_Kind("*", _DIGEST, _has_mark)],
    "environments": [_Kind("*", _DIGEST, _has_mark)],
    "ir": [_Kind("*", rf"{_BITCODE}-{_BITCODE}\.[\w.]+")],
    "logs": [_Kind("*", rf"({_CELL}|.+-{_DIGEST}|.+-test)\.log", _logs_a_command)],
    "pch": [_Kind("*", rf"{_NAMED_BY_DIGEST}|scans-\d+")],
    "ports": [_Kind("*", _NAMED_BY_DIGEST, _has_mark)],
    "predefined": [_Kind("*", _NAMED_BY_DIGEST)],
    "programs": [_Kind("*", r"rattler-build-[\d.]+", _has_mark)],
    "recipes": [_Kind("*", _DIGEST, _has_mark)],
    "sdks": [_Kind("*", _DIGEST, _has_mark)],
    "sessions": [_Kind("*", _DIGEST, _has_mark)],
    "simulator": [_Kind("*", rf"{_NAMED_BY_DIGEST}|{_BITCODE}\.\w+")],
    "solved": [_Kind("*", _DIGEST)],
    "sources": [
        _Kind("trees/*", f"trees/{_DIGEST}", _has_mark),
        _Kind("urls/*", f"urls/{_DIGEST}"),
        _Kind("pypi/?/*/*", rf"pypi/(.)/\1[^/]*/{_ARCHIVE}"),
        _Kind("debian/pool/*/*/*/*", f"debian/pool/.+/{_ARCHIVE}"),
    ],
    "store": [_Kind("*", _DIGEST, _has_mark)],
    "support": [_Kind("*", f"(rocm-.+|downloaded)-{_DIGEST}")],
    "toolboxes": [_Kind("*", _DIGEST, _has_mark)],
}


def _entries_of(cache: Path, part: str, kind: _Kind) -> Iterator[Path]:
    for path in (cache / part).glob(kind.depth):
        try:
            is_named_so = re.fullmatch(kind.name, path.relative_to(cache / part).as_posix())
            if not path.is_symlink() and is_named_so and kind.is_proven(cache, path):
                yield path
        except OSError:  # gone, or not what its name says
            continue


def _is_unfinished(path: Path) -> bool:
    """As `core.files` names what it is still writing."""
    random = rf"{_NAMED_BY_DIGEST}|[a-z0-9_]{{8}}" if path.is_dir() else _NAMED_BY_DIGEST
    return bool(re.fullmatch(rf"\.({random})\.partial", path.name))


def own_entries(cache: Path) -> Iterator[tuple[str, Path]]:
    """Each with its part. What an interrupted run left unfinished is among them."""
    for part, kinds in PARTS.items():
        places = {"*", *(kind.depth for kind in kinds)}
        found = {path for kind in kinds for path in _entries_of(cache, part, kind)}
        beside = (path for depth in places for path in (cache / part).glob(depth))
        found |= set(filter(_is_unfinished, beside))
        yield from ((part, path) for path in sorted(found))
