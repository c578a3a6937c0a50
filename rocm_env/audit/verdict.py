"""What an audit finds."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

REMEDIES = {
    "unreadable": "Download or build the file again.",
    "no-device-code": "Look in the build's log for why no GPU source was compiled.",
    "missing-bundle": "Link each host object together with the device code of the same source file.",
    "missing-target": "Build every GPU source for that target; look for a fixed --offload-arch.",
    "extra-target": "Look for a fixed --offload-arch in the project's build.",
    "mislabelled-target": "Build again with a clean cache.",
    "kernel-without-code": "Define and instantiate the kernel in the device pass too: look for an #if on "
    "__CUDA_ARCH__ or __HIP_DEVICE_COMPILE__ around it or its launch.",
    "cuda-library": "Build against ROCm, and link the hip library of the same purpose.",
    "bundled-runtime": "Leave it out: two HIP run times in one process crash, and torch brings one.",
    "rpath": "Use only entries that start with $ORIGIN, and none into an SDK.",
    "build-path": "Keep the build's folders out of the result, for example with -ffile-prefix-map.",
    "hipify-generation": "Build against the torch that it is to run with; the symbols changed in torch 2.11.",
    "glibc": "Build against a glibc 2.28 sysroot.",
    "debug-runtime": "Build with /MD, as torch is built: the debug libraries lay objects out differently.",
    "missing-library": "Install that library beside torch, or do not link it.",
    "undefined-symbol": "Build against this torch, and check that no source file or library is left out.",
}


class MalformedError(ValueError):
    """A binary is not what its own headers say. The audit reports this as a problem of that file."""


@dataclass(frozen=True)
class Problem:
    kind: str
    file: str
    message: str

    @property
    def remedy(self) -> str:
        return REMEDIES[self.kind]

    def as_json(self) -> dict[str, object]:
        return {"kind": self.kind, "file": self.file, "message": self.message, "remedy": self.remedy}

    def __str__(self) -> str:
        return f"{self.file}: {self.message} [{self.kind}]"


@dataclass(frozen=True)
class BinarySummary:
    file: str
    archs: tuple[str, ...]
    kernels: int
    needed: tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    path: Path
    problems: tuple[Problem, ...]
    binaries: tuple[BinarySummary, ...]

    @property
    def passed(self) -> bool:
        return not self.problems

    @property
    def archs(self) -> list[str]:
        return sorted({arch for binary in self.binaries for arch in binary.archs})

    def as_json(self) -> dict[str, object]:
        return {
            "path": str(self.path),
            "passed": self.passed,
            "archs": self.archs,
            "problems": [problem.as_json() for problem in self.problems],
            "binaries": [
                {"file": each.file, "archs": [*each.archs], "kernels": each.kernels, "needed": [*each.needed]}
                for each in self.binaries
            ],
        }


def some_of(names: Collection[str], shown: int = 3) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(sorted(names)[:shown]) + rest
