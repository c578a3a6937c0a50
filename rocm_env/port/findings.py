"""What the porter has to say about a place in a project."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Literal

Severity = Literal["mended", "look", "refused"]


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    kind: str
    severity: Severity
    message: str
    remedy: str = ""

    @classmethod
    def left_to_pip(cls, requirement: str) -> Finding:
        message = f"{requirement} is needed, and conda-forge has no build of it to put beside a ROCm torch."
        return cls("rocm-env.toml", 1, "DEPS", "look", message, "Install it with pip after the package.")

    def as_json(self) -> dict[str, object]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.message}"
