"""Chooses the Python, torch and SDK to develop with, and fetches those that the machine lacks."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import InputError, SdkError
from rocm_env.core.files import locked, write_file
from rocm_env.core.process import capture
from rocm_env.project.torch_layout import TorchLayout, torch_layout
from rocm_env.sdk import Sdk
from rocm_env.sdk.choice import own_sdk, require_fit
from rocm_env.sdk.layout import DEFAULT_SDK_FOLDER, describe
from rocm_env.sdk.pythons import Interpreter, active_python, inspect_python
from rocm_env.sdk.torch import InstalledTorch, find_torch
from rocm_env.settings.tool import Settings


@dataclass(frozen=True)
class Tools:
    python: Interpreter
    torch: InstalledTorch | None
    layout: TorchLayout | None
    sdk: Sdk
    prefix: Path  # the conda environment with the sysroot, ccache and ninja


def framework_python(named: str) -> Interpreter | None:
    """The named Python; else the user's active one or ours, whichever has torch or tvm-ffi."""
    if named:
        return inspect_python(Path(named))
    is_workspace = Path(sys.prefix, DEFAULT_SDK_FOLDER).is_dir()  # whose own torch is part of its pins
    for python in dict.fromkeys([None if is_workspace else active_python(), None]):
        interpreter = inspect_python(python)
        if interpreter.find("torch/version.py") or interpreter.find("tvm_ffi"):
            return interpreter
    return None


def choose_tools(settings: Settings, archs: Sequence[str]) -> Tools:
    python = framework_python(settings.torch_from)
    torch = find_torch(python) if python else None
    if torch and torch.flavour == "cuda":
        raise InputError(
            f"The torch of {torch.python.executable} is a CUDA build, which cannot load HIP code.",
            "Use --backend cuda, or a Python with a ROCm or CPU torch: --torch-from PYTHON.",
        )
    sdk = _outside_sdk(settings, python, for_torch=bool(torch or not python))
    prefix = _conda_prefix(python, torch, outside_sdk=sdk is not None)
    sdk = sdk or describe(prefix / DEFAULT_SDK_FOLDER)
    if python is None:
        python = inspect_python(_own_environment(prefix, archs))
        torch = find_torch(python)
    if torch:
        require_fit(torch, sdk)
    return Tools(python, torch, torch_layout(prefix, python.executable) if torch else None, sdk, prefix)


def _outside_sdk(settings: Settings, python: Interpreter | None, *, for_torch: bool) -> Sdk | None:
    if settings.sdk == "default":
        return None
    if settings.sdk in ("conda-forge", "therock"):
        from rocm_env.conda.sdk_sources import INSTALLERS

        return INSTALLERS[settings.sdk]("", settings)
    root = None if settings.sdk == "auto" else Path(settings.sdk)
    sdk = own_sdk(root, python.executable if python else active_python(), for_torch=for_torch)
    return None if sdk is None or sdk.kind == "default" else sdk


def _conda_prefix(python: Interpreter | None, torch: InstalledTorch | None, *, outside_sdk: bool) -> Path:
    needs_headers = torch is not None and torch.flavour == "cpu"
    if python and (python.prefix / DEFAULT_SDK_FOLDER).is_dir():
        if not needs_headers or (python.prefix / "lib/rocm-env-torch").is_dir():
            return python.prefix
    elif python and not needs_headers and Path(sys.prefix, DEFAULT_SDK_FOLDER).is_dir():
        return Path(sys.prefix)
    # Imported late: it loads conda's solver, which a workspace that has its own SDK need not have.
    from rocm_env.conda.toolbox import STANDARD, toolbox
    from rocm_env.conda.variants import DEFAULT_TORCH, torch_variant

    if python and not needs_headers:
        return toolbox(["rocm-env-sdk"], outside_sdk=outside_sdk)
    pair = torch.line if torch else DEFAULT_TORCH
    return toolbox(STANDARD, torch_variant(pair)["headers_python"], pair, outside_sdk=outside_sdk)


def _own_environment(prefix: Path, archs: Sequence[str]) -> Path:
    """A venv over the shared toolbox, for what the user installs from this folder for these targets."""
    folder = cache_root() / "environments" / value_digest(prefix, Path.cwd(), archs)
    with locked(cache_root() / "locks" / folder.name):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            capture([prefix / "bin/python", "-m", "venv", "--system-site-packages", folder], error=SdkError)
            pytest = f'#!/bin/sh\nexec {shlex.quote(str(folder / "bin/python"))} -P -m pytest "$@"\n'
            write_file(folder / "bin/pytest", pytest, executable=True)
            (folder / ".complete").touch()
        os.utime(folder)
    return folder
