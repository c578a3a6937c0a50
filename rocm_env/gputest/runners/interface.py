"""What a runner is given, and what it gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from rocm_env.compiler.native import NativeBuilder
from rocm_env.core.errors import GpuTestError
from rocm_env.gputest.device import Device


class AbsentError(GpuTestError):
    """This machine does not have the runner, as opposed to having one that is out of order."""


class UnfitError(AbsentError):
    """The runner's device is there, and the software beside it cannot do this test justice."""


@dataclass(frozen=True)
class Subject:
    """The code to run, and what it runs in."""

    archs: Sequence[str]
    python: Path
    builder: NativeBuilder
    environ: Mapping[str, str]
    ir_folders: Sequence[Path] = ()
    libraries: Sequence[Path] = ()
    tolerated: Mapping[str, Collection[str]] = field(default_factory=dict)
    automatic: bool = False  # no runner was named, so one that would fail a sound package steps aside


class Runner(ABC):
    """Making one raises GpuTestError if it cannot run."""

    name: ClassVar[str]
    archs: Sequence[str]  # those of the subject's that it can run

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.python = subject.python

    @abstractmethod
    def device(self, arch: str) -> AbstractContextManager[Device]:
        """The device is held until the block ends."""
