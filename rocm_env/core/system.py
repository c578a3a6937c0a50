"""How Linux and Windows differ in names and layouts. The calls that only Windows has are in `win32`."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path
from typing import Literal

from rocm_env.core.errors import InputError

WINDOWS = sys.platform == "win32"
SUBDIR: Literal["win-64", "linux-64"] = "win-64" if WINDOWS else "linux-64"
EXE = ".exe" if WINDOWS else ""
MODULE_SUFFIXES = (".py", ".so", ".pyd")


def environment_python(prefix: Path) -> Path:
    """Of a conda environment."""
    return prefix / ("python.exe" if WINDOWS else "bin/python")


def script(prefix: Path, name: str) -> Path:
    """A command that a Python package installs, or a venv's Python."""
    return prefix / ("Scripts" if WINDOWS else "bin") / f"{name}{EXE}"


def program_folder(prefix: Path) -> Path:
    """Where a conda environment has its compiled programs."""
    return prefix / ("Library/bin" if WINDOWS else "bin")


def site_packages(prefix: Path) -> Path:
    """Of an environment that has this Python."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    return prefix / ("Lib" if WINDOWS else f"lib/{version}") / "site-packages"


def link(path: Path, target: Path | str) -> None:
    """A symbolic link. On Windows those take a privilege, so the target, which must exist, is copied."""
    if not WINDOWS:
        path.symlink_to(target)
    elif (source := path.parent / target).is_dir():
        shutil.copytree(source, path, copy_function=_hard_link_or_copy)
    else:
        _hard_link_or_copy(source, path)


def _hard_link_or_copy(source: Path | str, path: Path | str) -> None:
    try:
        os.link(source, path)
    except OSError:  # another drive
        shutil.copyfile(source, path)


def require_linux(what: str, remedy: str = "On Windows, use `rocm-env build`.") -> None:
    if WINDOWS:
        raise InputError(f"{what} works on Linux only.", remedy)
