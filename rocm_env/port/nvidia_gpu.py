"""The one NVIDIA GPU and toolkit that a ported project sees: in its build script, its C++ and its Python."""

from __future__ import annotations

# An A100: the newest GPU whose features all have a counterpart on AMD's.
DEFAULT_ARCH = 800
CUDA_RELEASE = (12, 8, 93)
CUDA_VERSION = CUDA_RELEASE[0] * 1000 + CUDA_RELEASE[1] * 10  # as the macro of that name has it
CUDA_VERSION_TEXT = f"{CUDA_RELEASE[0]}.{CUDA_RELEASE[1]}"


def capability(cuda_arch: int | None = None) -> tuple[int, int]:
    """The compute capability that goes with the `cuda_arch` setting."""
    arch = cuda_arch or DEFAULT_ARCH
    return arch // 100, arch % 100 // 10
