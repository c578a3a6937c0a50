"""Decides which targets are meant: those named, else those of a variable, else the machine's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from rocm_env.core.errors import InputError
from rocm_env.targets.gpus import Gpu, detect_gpus
from rocm_env.targets.names import parse_targets
from rocm_env.targets.target import Target

ARCH_VARIABLES = ("PYTORCH_ROCM_ARCH", "TVM_FFI_ROCM_ARCH_LIST", "ROCM_BOOTSTRAP_FORCE_GFX_ARCH")


class Detection(NamedTuple):
    targets: list[Target]
    source: str  # empty when nothing was found
    gpus: tuple[Gpu, ...] = ()  # only when the machine was asked


def variable_targets(environ: Mapping[str, str]) -> Detection:
    for variable in ARCH_VARIABLES:
        value = environ.get(variable, "").strip()
        if value and value.lower() != "native":
            try:
                return Detection(parse_targets(value), variable)
            except InputError as error:
                raise InputError(f"{variable}: {error.message}", error.remedy) from None
    return Detection([], "")


def machine_targets(environ: Mapping[str, str]) -> Detection:
    gpus = [] if environ.get("ROCM_BOOTSTRAP_DISABLE_DETECTION") == "1" else detect_gpus(environ)
    # The largest GPU leads, since the driver often lists an integrated one first.
    names = [gpu.effective for gpu in sorted(gpus, key=lambda gpu: -gpu.simd_count) if gpu.visible]
    targets = parse_targets(" ".join(names)) if names else []
    return Detection(targets, gpus[0].source if gpus else "", tuple(gpus))


def choose_targets(option: str | None = None, environ: Mapping[str, str] | None = None) -> Detection:
    environ = os.environ if environ is None else environ
    if option is not None:
        return Detection(parse_targets(option), "the command line")
    named = variable_targets(environ)
    return named if named.targets else machine_targets(environ)


def detect_targets(environ: Mapping[str, str] | None = None) -> list[Target]:
    """The targets to build for when none is named. This is no proof of a GPU: `detect_gpus` is."""
    return choose_targets(None, environ).targets
