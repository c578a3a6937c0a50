"""The flags that tie an SDK's clang to conda's sysroot and C++ library instead of the machine's."""

from __future__ import annotations

from pathlib import Path

from rocm_env.compiler.store import snapshot, store_folder
from rocm_env.core.digests import file_sha256, value_digest
from rocm_env.core.errors import SdkError
from rocm_env.core.process import capture
from rocm_env.sdk import Sdk

TRIPLE = "x86_64-conda-linux-gnu"
# torch is built by GCC, whose names for some templates clang has spelled otherwise since version 18.
_COMMON = ["--no-default-config", f"--target={TRIPLE}", "-fclang-abi-compat=17", "-Qunused-arguments"]


def _gcc_folder(prefix: Path) -> Path:
    found = sorted((prefix / "lib/gcc" / TRIPLE).glob("*/include/c++"))
    if not found or not (prefix / TRIPLE / "sysroot").is_dir():
        raise SdkError(
            f"{prefix} has no sysroot or no C++ headers.",
            "Add rocm-env-sdk to that environment's requirements.",
        )
    return found[-1].parent.parent


def host_flags(sdk: Sdk, prefix: Path) -> list[str]:
    """For compiling and linking host code straight from the conda prefix."""
    sysroot, gcc = prefix / TRIPLE / "sysroot", _gcc_folder(prefix)
    headers = gcc / "include/c++"
    return [
        *_COMMON,
        f"--sysroot={sysroot}",
        f"--gcc-install-dir={gcc}",
        "-stdlib++-isystem",
        str(headers),
        "-stdlib++-isystem",
        str(headers / TRIPLE),
        "-stdlib++-isystem",
        str(headers / "backward"),
        "-fuse-ld=lld",
        f"--ld-path={sdk.clang.with_name('ld.lld')}",
        "--rtlib=libgcc",
        "--unwindlib=libgcc",
    ]


def stored_flags(sdk: Sdk, prefix: Path, cache: Path) -> tuple[list[str], list[Path]]:
    """For compiling against the store's copies alone. Returns the flags, and the folders that they search."""
    resources = Path(capture([sdk.clang, "-print-resource-dir"], error=SdkError).strip())
    builtins = snapshot(cache, resources / "include")
    libc = snapshot(cache, prefix / TRIPLE / "sysroot/usr/include", "usr/include")
    cxx = snapshot(cache, _gcc_folder(prefix) / "include/c++")
    hip = snapshot(cache, sdk.include_dir)
    bitcode = snapshot(cache, sdk.bitcode_dir, "bitcode")
    cxx_folders = [cxx, cxx / TRIPLE, cxx / "backward"]
    flags = [
        *_COMMON,
        f"--sysroot={libc.parent.parent}",
        f"--gcc-toolchain={libc.parent}",
        f"-resource-dir={builtins.parent}",
        *(f"-stdlib++-isystem{folder}" for folder in cxx_folders),
        f"--rocm-path={hip.parent}",
        f"--hip-path={hip.parent}",  # or $HIP_PATH would win, and its folder's name get into the binary
        f"--rocm-device-lib-path={bitcode}",
        f"-idirafter{hip}",
        *([f"--hip-version={sdk.hip_version}"] if sdk.hip_version else []),
        f"-ffile-prefix-map={store_folder(cache)}=/rocm-env",
        "-fdebug-compilation-dir=.",
    ]
    return flags, [builtins, builtins / "cuda_wrappers", libc, *cxx_folders, hip]


def compiler_identity(clang: Path) -> str:
    """conda's clang is a small program around two large libraries, so those count too."""
    program = clang.resolve()
    folder = program.parent.parent / "lib"
    libraries = {
        path.resolve() for name in ("libclang-cpp.so.*", "libLLVM*.so*") for path in folder.glob(name)
    }
    return value_digest([file_sha256(path) for path in (program, *sorted(libraries))])
