"""The macros that a project's conditions see under HIP, and that they saw under CUDA."""

from __future__ import annotations

from dataclasses import dataclass

from rocm_env.core.system import WINDOWS
from rocm_env.port.conditions import Macros, is_rocm_macro

_LINUX, _WINDOWS = {"__linux__": 1, "__GNUC__": 1}, {"_WIN32": 1, "_WIN64": 1, "_MSC_VER": 1940}
_HOST, _OTHER_HOST = (_WINDOWS, _LINUX) if WINDOWS else (_LINUX, _WINDOWS)
_EVERYWHERE = _HOST | dict.fromkeys(("__CUDACC__", "USE_CUDA", "WITH_CUDA"), 1)
_HIP = dict.fromkeys(
    ("USE_ROCM", "__HIP__", "__HIPCC__", "__HIP_PLATFORM_AMD__", "__HIP_DEVICE_COMPILE__"), 1
)
_NOWHERE = frozenset({*_OTHER_HOST, "__APPLE__", "__CUDACC_RTC__", "__HIPCC_RTC__"})
_NVIDIA = frozenset({"__NVCC__", "__CUDA__", "__HIP_PLATFORM_NVIDIA__", "__HIP_PLATFORM_NVCC__"})

ARCH_MACRO = "__CUDA_ARCH__"
VERSION_MACROS = frozenset({"CUDA_VERSION", "CUDART_VERSION", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"})


@dataclass(frozen=True)
class Pose:
    """The NVIDIA GPU and toolkit that a project's conditions are told of. 0 leaves the macros undefined."""

    arch: int
    version: int

    def macros(self) -> dict[str, int]:
        values = {ARCH_MACRO: self.arch} if self.arch else {}
        if self.version:
            values["CUDA_VERSION"] = values["CUDART_VERSION"] = self.version
            values["__CUDACC_VER_MAJOR__"] = self.version // 1000
            values["__CUDACC_VER_MINOR__"] = self.version % 1000 // 10
        return values


# An A100: the newest GPU whose features, tensor cores aside, HIP has too.
DEFAULT_POSE = Pose(800, 12040)
NO_POSE = Pose(0, 0)


def hip_macros(pose: Pose, never_defined: frozenset[str] = frozenset(), *, knows_rocm: bool) -> Macros:
    """A chain that tests for ROCm itself is not rewritten, so it sees no NVIDIA macro at all."""
    values = {**_EVERYWHERE, **_HIP, **({} if knows_rocm else pose.macros())}
    if knows_rocm:
        del values["__CUDACC__"]
    undefined = never_defined | _NOWHERE | _NVIDIA | VERSION_MACROS | {ARCH_MACRO, "__CUDACC__"}
    return Macros(values, undefined.__contains__)


CUDA_MACROS = Macros({**_EVERYWHERE, "__NVCC__": 1}, lambda name: name in _NOWHERE or is_rocm_macro(name))
