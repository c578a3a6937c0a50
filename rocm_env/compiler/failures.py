"""Remembers failed compiles, so that a build can name the first real error even if setup.py hides it."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.core.files import write_json
from rocm_env.inventory.siblings import name_in_repository, top_of_copy

_PLACE = re.compile(r"^(?:In file included from )?(?P<file>[^:\n]+):(?P<line>\d+):")
_ERROR = re.compile(r"\berror: (?P<text>.*)")
_DIAGNOSTIC = re.compile(r"\b(error|warning): ")
_MOST_ERRORS = 50


@dataclass(frozen=True)
class Failure:
    source: str  # relative to the source root if it lies there; empty for a link
    file: str
    line: int
    message: str
    further: list[Failure] = field(default_factory=list)  # the same compile's other errors

    def __str__(self) -> str:
        return (
            f"{self.file}:{self.line}: error: {self.message}" if self.line else f"{self.file}: {self.message}"
        )


def _is_the_projects(file: str, root: Path) -> bool:
    if file.startswith("<"):  # such as <built-in>
        return False
    if not (os.path.isabs(file) or file.startswith("../")):
        return True
    top = top_of_copy(root)
    return top is not None and (root / file).resolve().is_relative_to(top)


def _placed(source: str, lines: Sequence[str], start: int, message: str, root: Path) -> Failure:
    """An error inside a library's header is placed at the project's line that led to it."""
    end = next((at for at in range(start + 1, len(lines)) if _DIAGNOSTIC.search(lines[at])), len(lines))
    including = [line for line in reversed(lines[:start]) if line.startswith("In file included")]
    notes = [line for line in lines[start + 1 : end] if ": note: " in line]
    for place in filter(None, map(_PLACE.match, (lines[start], *notes, *including))):
        file = os.path.normpath(place["file"]).replace(os.sep, "/")
        if _is_the_projects(file, root):
            return Failure(source, name_in_repository(root, file), int(place["line"]), message)
    return Failure(source, name_in_repository(root, source) or "link", 0, message)


def read_failure(source: str, diagnostics: str, root: Path) -> Failure:
    lines = diagnostics.splitlines()
    errors = [(index, found["text"]) for index, line in enumerate(lines) if (found := _ERROR.search(line))]
    if not errors:
        return Failure(source, source or "link", 0, lines[-1] if lines else "the compiler was killed")
    first, *further = (_placed(source, lines, *error, root) for error in errors[:_MOST_ERRORS])
    return replace(first, further=further)


def record_failure(session: Session, source: str, diagnostics: str) -> None:
    path = session.failures_folder / f"{time.time_ns()}-{os.getpid()}.json"
    write_json(path, asdict(read_failure(source, diagnostics, Path(session.source_root))))


def recorded_failures(session: Session) -> list[Failure]:
    """Oldest first."""
    paths = sorted(session.failures_folder.glob("*.json"))
    return [json.loads(path.read_bytes(), object_hook=lambda fields: Failure(**fields)) for path in paths]
