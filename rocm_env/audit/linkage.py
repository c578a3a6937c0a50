"""Checks what a binary asks of the dynamic loader."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rocm_env.audit.elf import Linkage
from rocm_env.audit.verdict import Problem, some_of

NEWEST_GLIBC = (2, 28)
FIRST_TORCH_WITH_HIPIFY_V2 = (2, 11)

# auditwheel puts a hash behind the name of each library that it copies into a wheel.
_CUDA_LIBRARY = re.compile(
    r"lib(cuda|cudart|cublas(Lt)?|cusparse(Lt)?|cusolver(Mg)?|cufftw?|cufile|curand|cudnn\w*|cupti|cutensor"
    r"|nccl|npp\w+|nvrtc(-builtins)?|nvJitLink|nvjpeg|nvToolsExt|nvidia-[a-z]+|c10_cuda|torch_cuda\w*)"
    r"(-[0-9a-f]{8})?\.so"
    r"|(nvcuda|nvml|c10_cuda|torch_cuda|(cu(dart|blas|sparse|solver|fft|rand|dnn|pti)|npp|nv)\w*?64_)[\w-]*\.dll"
)
_CUDA_SYMBOL = re.compile(r"(__)?(cuda|cublas|cusparse|cusolver|cufft|curand|cudnn|nvrtc)[A-Z][A-Za-z0-9_]*$")
_HIP_RUNTIME = re.compile(r"lib(amdhip64|hsa-runtime64)(-[0-9a-f]{8})?\.so|amdhip64[\w-]*\.dll")
_DEBUG_RUNTIME = re.compile(r"(ucrtbased|(vcruntime|msvcp)\d+(_\d)?d)\.dll")
_SDK_FOLDERS = {"rocm-env-sdk", "rocm-env-torch"}  # they hold link stubs, which crash when called
_GLIBC_MARKERS = {
    "GLIBC_ABI_DT_RELR": (2, 36),
    "GLIBC_ABI_GNU2_TLS": (2, 42),
    "GLIBC_ABI_DT_X86_64_PLT": (2, 42),
}
_V1_SYMBOL = re.compile(r"_Z\w{0,2}NK?3c103hip|\?.*@hip@c10@@|.*MasqueradingAsCUDA")
_V2_SYMBOL = re.compile(r"_Z\w{0,2}NK?3c104cuda|\?.*@cuda@c10@@")


def check_linkage(file: str, linkage: Linkage, torch_version: tuple[int, ...] | None) -> Iterator[Problem]:
    cuda_libraries = [name for name in linkage.needed if _CUDA_LIBRARY.match(PurePosixPath(name).name)]
    if cuda_libraries:
        yield Problem("cuda-library", file, f"needs NVIDIA's {some_of(cuda_libraries, 10)}")
    elif calls := [name for name in linkage.imports if _CUDA_SYMBOL.match(name)]:
        yield Problem("cuda-library", file, f"calls NVIDIA's {some_of(calls)}")
    if _HIP_RUNTIME.match(linkage.soname) or {"__hipRegisterFatBinary", "hipLaunchKernel"} <= linkage.exports:
        yield Problem("bundled-runtime", file, "is, or has linked into it, a copy of ROCm's run time")
    if debug := list(filter(_DEBUG_RUNTIME.fullmatch, linkage.needed)):
        yield Problem("debug-runtime", file, f"needs Visual Studio's debug libraries: {some_of(debug)}")
    yield from _check_search_paths(file, linkage)
    yield from _check_glibc(file, linkage)
    if not cuda_libraries:
        yield from _check_hipify_generation(file, linkage, torch_version)


def _check_search_paths(file: str, linkage: Linkage) -> Iterator[Problem]:
    for entry in linkage.rpaths:
        if not re.match(r"\$(ORIGIN|\{ORIGIN\})(/|$)", entry):
            yield Problem("rpath", file, f"looks for libraries in {entry or 'the current folder'}")
        elif _SDK_FOLDERS.intersection(entry.split("/")):
            yield Problem("rpath", file, f"looks for libraries among the link stubs in {entry}")
    for name in linkage.needed:
        if "/" in name and not name.startswith(("$ORIGIN", "${ORIGIN}")):
            yield Problem("rpath", file, f"needs a library by its path, {name}")


def _check_glibc(file: str, linkage: Linkage) -> Iterator[Problem]:
    needed: list[tuple[int, ...]] = []
    for name in set().union(*linkage.needed_versions.values()):
        if found := re.fullmatch(r"GLIBC_(\d{1,4})\.(\d{1,4})(\.\d+)?", name):
            needed.append((int(found[1]), int(found[2])))
        elif name in _GLIBC_MARKERS:
            needed.append(_GLIBC_MARKERS[name])
    if needed and max(needed) > NEWEST_GLIBC:
        yield Problem(
            "glibc", file, "needs glibc {}.{}, and the limit is {}.{}".format(*max(needed), *NEWEST_GLIBC)
        )


def _check_hipify_generation(
    file: str, linkage: Linkage, torch_version: tuple[int, ...] | None
) -> Iterator[Problem]:
    """Up to torch 2.10 libc10_hip.so exports c10::hip; from 2.11, c10::cuda."""
    old = [name for name in linkage.imports if _V1_SYMBOL.match(name)]
    new = [name for name in linkage.imports if _V2_SYMBOL.match(name)]
    if old and new:
        message = f"imports symbols of both hipify generations: {some_of(old, 1)}; {some_of(new, 1)}"
        yield Problem("hipify-generation", file, message)
    elif torch_version and (wrong := old if torch_version >= FIRST_TORCH_WITH_HIPIFY_V2 else new):
        torch = ".".join(map(str, torch_version))
        yield Problem(
            "hipify-generation", file, f"imports symbols that torch {torch} lacks: {some_of(wrong)}"
        )
