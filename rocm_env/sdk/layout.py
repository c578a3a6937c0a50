"""Reads an SDK's folder, whichever of the layouts it has."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rocm_env.sdk.description import Sdk

DEFAULT_SDK_FOLDER = "lib/rocm-env-sdk"

_LLVM_FOLDERS = ("lib/llvm", "llvm", "lib64/rocm/llvm", "lib/rocm/llvm")
_BITCODE_FOLDERS = (
    "amdgcn/bitcode",
    "lib/llvm/amdgcn/bitcode",
    "lib*/amdgcn/bitcode",
    "lib/*-linux-gnu/amdgcn/bitcode",
    "lib/llvm/lib/clang/*/lib/amdgcn/bitcode",
    "lib*/rocm/llvm/lib/clang/*/amdgcn/bitcode",
    "lib*/rocm/llvm/lib/clang/*/lib/amdgcn/bitcode",
    "lib/llvm-*/lib/clang/*/amdgcn/bitcode",
    "lib*/clang/*/amdgcn/bitcode",
)
_RELEASE = r"(\d+\.\d+(?:\.\d+)?)"


def is_sdk(root: Path) -> bool:
    """It has HIP's headers or a hipcc. That of a Python environment is only a launcher."""
    if os.path.isdir(root / "include/hip"):
        return True
    if any(os.path.exists(root / marker) for marker in ("pyvenv.cfg", "conda-meta")):
        return False
    try:
        with (root / "bin/hipcc").open("rb") as hipcc:
            return not re.match(rb"(?s)#!.*python", hipcc.read(300))
    except OSError:
        return os.path.isfile(root / "bin/hipcc.exe")


def _library_dirs(root: Path) -> list[Path]:
    return [*root.glob("lib/*-linux-gnu"), root / "lib64", root / "lib"]


def runtime_in(root: Path, hip_major: str = "") -> Path | None:
    """The HIP run time under its soname, which is all that an installation without an SDK has."""
    name = f"libamdhip64.so.{hip_major or '[0-9]'}"
    return next(
        (path for folder in _library_dirs(root) for path in folder.glob(name) if path.is_file()), None
    )


def newest_first(paths: Iterable[Path]) -> list[Path]:
    """By the numbers in their names, so that 7.14 comes before 7.2."""
    return sorted(paths, key=lambda path: [int(n) for n in re.findall(r"\d+", str(path))], reverse=True)


def describe(root: Path, warnings: Iterable[str] = ()) -> Sdk:
    kind = _kind(root)
    bitcode = _first(root, [f"{folder}/ocml.bc" for folder in _BITCODE_FOLDERS]).parent
    libraries = _library_dirs(root)
    if kind == "therock-core":
        libraries += sorted(root.parent.glob("_rocm_sdk_libraries*/lib"))
    return Sdk(
        root=root,
        kind=kind,
        rocm_version=_rocm_version(root, kind),
        hip_version=_hip_version(root),
        clang=_clang(root, bitcode),
        include_dir=root / "include",
        library_dirs=tuple(folder for folder in libraries if folder.is_dir()),
        bitcode_dir=bitcode,
        warnings=tuple(warnings),
    )


def _kind(root: Path) -> str:
    if wheel := re.match(r"_rocm_sdk_(devel|core)", root.name):
        return f"therock-{wheel[1]}"
    if root.match(DEFAULT_SDK_FOLDER):
        return "default"
    if (root / "conda-meta").is_dir():
        return "conda"
    if (root / "bin/clang++.exe").exists() or (root / "lib/amdhip64.lib").exists():
        return "windows"
    return "distribution" if root.name == "usr" else "rocm"


def _first(root: Path, patterns: list[str]) -> Path:
    """The first pattern's newest match, else where the first pattern points."""
    for pattern in patterns:
        for path in newest_first(root.glob(pattern)):
            if path.is_file():
                return path
    return root / patterns[0]


def _clang(root: Path, bitcode: Path) -> Path:
    # A distribution has several LLVMs, and bitcode is only good for the one that it is installed under.
    own_llvm = re.match(r"lib/llvm-\d+", bitcode.relative_to(root).as_posix())
    folders = [f"{folder}/bin" for folder in (*_LLVM_FOLDERS, *([own_llvm[0]] if own_llvm else []))]
    names = ("clang++", "clang++.exe", "amdclang++", "amdclang++.exe")
    return _first(root, [f"{folder}/{name}" for folder in (*folders, "bin") for name in names])


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _version_from_macros(text: str, prefix: str) -> str:
    parts = (re.search(rf"\b{prefix}_{part}[ \t=]+(\d+)", text) for part in ("MAJOR", "MINOR", "PATCH"))
    return ".".join(part[1] for part in parts if part)


def _hip_version(root: Path) -> str:
    files = ("share/hip/version", "bin/.hipVersion", "include/hip/hip_version.h")
    return next(filter(None, (_version_from_macros(_text(root / name), "HIP_VERSION") for name in files)), "")


def _rocm_version(root: Path, kind: str) -> str:
    for name in (".info/version", ".info/version-dev"):
        if match := re.match(_RELEASE, _text(root / name).strip()):
            return match[1]
    for name in ("include/rocm-core/rocm_version.h", "include/rocm_version.h"):
        if version := _version_from_macros(_text(root / name), "ROCM_VERSION"):
            return version
    match = re.search(_RELEASE, _installer_record(root, kind))
    return match[1] if match else ""


def _installer_record(root: Path, kind: str) -> str:
    """Text in which the installer has put the release's number first."""
    if kind.startswith("therock"):
        return " ".join(path.name for path in root.parent.glob("rocm_sdk_core-*.dist-info"))
    if kind == "conda":
        packages = ("rocm-core", "hip-devel", "hip-runtime-amd")
        return " ".join(path.name for name in packages for path in root.glob(f"conda-meta/{name}-[0-9]*"))
    if kind == "distribution":
        status = _text(root.parent / "var/lib/dpkg/status")
        package = re.search(r"^Package: libamdhip64-dev\n(?:.+\n)*?Version: (.+)", status, re.MULTILINE)
        return package[1] if package else ""
    name = root.resolve().name
    return name if re.fullmatch(rf"(rocm-|core-)?{_RELEASE}", name) else ""
