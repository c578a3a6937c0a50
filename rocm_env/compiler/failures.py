"""Remembers failed compiles, so that a build can name the first real error even if setup.py hides it."""

from __future__ import annotations

import json
import os
import re
import time
from dataclasses import dataclass

from rocm_env.compiler.session import Session
from rocm_env.core.files import write_json

_PLACE = re.compile(r"^(?:In file included from )?(?P<file>[^:\n]+):(?P<line>\d+):")
_ERROR = re.compile(r"\berror: (?P<text>.*)")
_DIAGNOSTIC = re.compile(r"\b(error|warning): ")


@dataclass(frozen=True)
class Failure:
    source: str  # relative to the source root if it lies there; empty for a link
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return (
            f"{self.file}:{self.line}: error: {self.message}" if self.line else f"{self.file}: {self.message}"
        )


def first_error(source: str, diagnostics: str) -> Failure:
    """An error inside a library's header is placed at the project's line that led to it."""
    lines = diagnostics.splitlines()
    errors = [(index, found) for index, line in enumerate(lines) if (found := _ERROR.search(line))]
    if not errors:
        return Failure(source, source or "link", 0, lines[-1] if lines else "the compiler was killed")
    start, error = errors[0]
    end = next((at for at in range(start + 1, len(lines)) if _DIAGNOSTIC.search(lines[at])), len(lines))
    including = [line for line in reversed(lines[:start]) if line.startswith("In file included")]
    notes = [line for line in lines[start + 1 : end] if ": note: " in line]
    for line in (lines[start], *notes, *including):
        place = _PLACE.match(line)
        if place and not os.path.isabs(place["file"]) and not place["file"].startswith(("<", "../", "..\\")):
            file = os.path.normpath(place["file"]).replace(os.sep, "/")
            return Failure(source, file, int(place["line"]), error["text"])
    return Failure(source, source or "link", 0, error["text"])


def record_failure(session: Session, source: str, diagnostics: str) -> None:
    path = session.failures_folder / f"{time.time_ns()}-{os.getpid()}.json"
    write_json(path, vars(first_error(source, diagnostics)))


def recorded_failures(session: Session) -> list[Failure]:
    """Oldest first."""
    return [
        Failure(**json.loads(path.read_bytes())) for path in sorted(session.failures_folder.glob("*.json"))
    ]
