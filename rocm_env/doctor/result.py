"""The outcome of one check."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Result:
    name: str
    status: Literal["ok", "skipped", "warning", "failed"]
    message: str
    remedy: str = ""
