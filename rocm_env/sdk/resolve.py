"""Chooses among the candidates, and keeps the reasons."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from rocm_env.core.errors import SdkError
from rocm_env.core.system import WINDOWS
from rocm_env.sdk.candidates import Candidate, candidates
from rocm_env.sdk.description import WHEEL_REMEDY, Sdk
from rocm_env.sdk.layout import describe
from rocm_env.sdk.pythons import inspect_python

NO_SDK_REMEDY = (
    WHEEL_REMEDY
    if WINDOWS
    else (
        "Install ROCm, or name its folder in ROCM_HOME. `rocm-env build` and `rocm-env init` need neither: "
        "they fetch a default SDK."
    )
)


class Resolution(NamedTuple):
    candidates: tuple[Candidate, ...]
    decisive: Candidate | None  # the first that is usable, or that the user named
    warnings: tuple[str, ...]

    @property
    def found(self) -> bool:
        return self.decisive is not None and not self.decisive.fault

    def sdk(self) -> Sdk:
        chosen = self.decisive
        if chosen is None or chosen.root is None:
            raise SdkError("No ROCm SDK was found.", " ".join(self.warnings) or NO_SDK_REMEDY)
        if chosen.fault:
            raise SdkError(
                f"{chosen.source} points at no usable ROCm SDK: {chosen.root} {chosen.fault}.",
                f"Point {chosen.source} at an SDK's top folder, such as /opt/rocm, or do without it.",
            )
        return describe(chosen.root, self.warnings)

    def verdict(self, candidate: Candidate) -> str:
        if candidate.fault or self.decisive is None:
            return candidate.fault
        return "chosen" if candidate is self.decisive else f"usable, but {self.decisive.source} comes first"


def resolve_sdk(
    root: Path | None = None, *, python: Path | None = None, environ: Mapping[str, str] | None = None
) -> Resolution:
    environ = os.environ if environ is None else environ
    found = tuple(candidates(root, inspect_python(python, environ), environ))
    position = next((index for index, each in enumerate(found) if each.named or not each.fault), len(found))
    # One warning for each devel wheel, though it may be reached through the Python and through PATH.
    passed_over = {
        each.root.resolve(): each.warning for each in found[:position] if each.root and each.warning
    }
    ignored = [
        f"{each.source} points at no usable ROCm SDK: {each.root} {each.fault}."
        for each in found[position + 1 :]
        if each.named and each.fault
    ]
    decisive = found[position] if position < len(found) else None
    return Resolution(found, decisive, (*passed_over.values(), *ignored))


def find_sdk(
    root: Path | None = None, *, python: Path | None = None, environ: Mapping[str, str] | None = None
) -> Sdk:
    """The SDK at `root`, else the best one for `python` (by default the running one). Raises SdkError."""
    return resolve_sdk(root, python=python, environ=environ).sdk()
