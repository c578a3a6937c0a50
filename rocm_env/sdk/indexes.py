"""Which of AMD's and PyTorch's indexes has the wheels of a ROCm version."""

from __future__ import annotations

import re

FIRST_ROCM_IN_WHEELS = "7.14"
# By the first ROCm that each serves, the newest first.
AMD_INDEXES = {
    "10.0": "https://stable.repo.amd.com/rocm/whl-next/",
    FIRST_ROCM_IN_WHEELS: "https://repo.amd.com/rocm/whl-multi-arch/",
}
_PYTORCH_INDEX = "https://download.pytorch.org/whl/rocm{}"
# Of the ROCm versions that AMD serves too, PyTorch's own index has only these pairs.
_ALSO_FROM_PYTORCH = {("2.14", "7.14"), ("2.15", "7.14"), ("2.15", "10.0")}


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def amd_index(rocm: str) -> str:
    """The index with TheRock's wheels of that ROCm, or of the newest. Empty where AMD has none."""
    fitting = (url for first, url in AMD_INDEXES.items() if not rocm or _numbers(rocm) >= _numbers(first))
    return next(fitting, "")


def torch_index(torch: str, rocm: str, *, windows: bool = False) -> str:
    """The index that has this torch for this ROCm, both as major.minor. AMD's wants `torch[device-GFX]`."""
    from_pytorch = (torch, rocm) in _ALSO_FROM_PYTORCH and not windows
    return ("" if from_pytorch else amd_index(rocm)) or _PYTORCH_INDEX.format(rocm)
