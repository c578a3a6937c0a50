"""Decides which of the user's own installations serve: their ROCm torch, and the machine's SDK."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path

from rocm_env.core.errors import InputError, SdkError
from rocm_env.sdk.candidates import RUNTIME_ONLY
from rocm_env.sdk.description import Sdk
from rocm_env.sdk.pythons import active_python, inspect_python
from rocm_env.sdk.resolve import resolve_sdk
from rocm_env.sdk.torch import InstalledTorch, find_torch, mismatch, require_torch

log = logging.getLogger(__name__)


class NoDefaultSdkError(SdkError):
    """The default SDK's files cannot be fetched."""

    def __init__(self, failure: str, *other_remedies: str) -> None:
        remedies = [
            "export ROCM_ENV_DEBIAN_MIRROR=URL   # a Debian mirror, or a snapshot archive that has the file",
            "export ROCM_ENV_SDK_CHANNEL=URL     # a conda channel that already has rocm-env-sdk",
            *other_remedies,
        ]
        super().__init__(
            f"The default ROCm SDK cannot be fetched.\n{failure}",
            "\n  ".join(["Type one of these lines, and run the command again:", *remedies]),
        )
        self.failure = failure


def own_rocm_torch(named: Path | None, environ: Mapping[str, str] | None = None) -> InstalledTorch | None:
    """The named Python's torch, which must be a ROCm build; else the active environment's, if it is one."""
    if named is None:
        active = active_python(environ)
        torch = find_torch(inspect_python(active, environ))
        return torch if torch and torch.flavour == "rocm" else None
    torch = require_torch(named, environ)
    if torch.flavour != "rocm":
        raise InputError(
            f"The torch {torch.version} of {named} is a {torch.flavour.upper()} build, not a ROCm one.",
            f"Install a ROCm torch there, or leave --torch-from out and use --torch {torch.line}.",
        )
    return torch


def own_sdk(
    root: Path | None,
    python: Path | None,
    *,
    for_torch: bool = True,
    environ: Mapping[str, str] | None = None,
) -> Sdk | None:
    """The SDK to compile with, or None where the default one is to serve.

    An SDK that the user named or installed for this Python must be complete. One that merely lies on
    the machine, as the run time of a GPU driver's installation does, is passed over if it is not.
    So is ROCM_PATH's, since ROCm's instructions have everyone set that.
    """
    resolution = resolve_sdk(root, python=python, environ=environ)
    if resolution.decisive is None:
        for warning in resolution.warnings:
            log.warning("warning: %s", warning)
        for place in dict.fromkeys(each.root for each in resolution.candidates if each.fault == RUNTIME_ONLY):
            log.warning("The ROCm at %s %s, so the default SDK is used.", place, RUNTIME_ONLY)
        return None
    sdk = resolution.sdk()
    if missing := sdk.missing(for_torch=for_torch):
        if (resolution.decisive.named and resolution.decisive.source != "ROCM_PATH") or sdk.kind.startswith(
            "therock"
        ):
            sdk.require_complete(for_torch=for_torch)
        log.warning("The ROCm at %s lacks %s, so the default SDK is used.", sdk.root, ", ".join(missing))
        return None
    for warning in sdk.warnings:
        log.warning("warning: %s", warning)
    return sdk


def require_fit(torch: InstalledTorch, sdk: Sdk) -> None:
    message, fatal = mismatch(torch, sdk)
    if fatal:
        raise SdkError(message, f"Name a ROCm {torch.rocm_version} SDK with --sdk DIR, or change torch.")
    if message:
        log.warning("warning: %s ROCm promises no compatibility between minor releases.", message)
