"""Prepares a project whose kernels may ask for more shared memory than an AMD GPU has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rocm_env.core.system import WINDOWS
from rocm_env.port.lexer import after
from rocm_env.port.project import Project
from rocm_env.port.rules.cutlass import installed_cutlass_includes
from rocm_env.port.source import Source

_LEAST_LIMIT = 64 << 10
_DYNAMIC = re.compile(r"\bextern\b[^;(){}]*(?:\([^;]{0,200}\))?\s*__shared__|__shared__\s+extern\b")
_LIMITS = "A block has 64 KiB of shared memory on AMD GPUs (160 KiB on gfx950)."
_SLOWER = f"{_LIMITS} A launch that asks for more keeps it in global memory, and is much slower."
_REMEDY = "For speed, choose tiles by cudaDevAttrMaxSharedMemoryPerBlockOptin, which gives the true limit."


def _requests(source: Source) -> Iterator[int]:
    """A branch for ROCm is taken to know the limit."""
    for use in source.find({"cudaFuncAttributeMaxDynamicSharedMemorySize"}):
        size = re.match(r",\s*(\d{1,9})\s*\)", after(source.code, use.end()))
        may_be_large = not size or int(size[1]) > _LEAST_LIMIT - (16 << 10)
        if may_be_large and source.is_live(use.start()) and not source.is_for_rocm(use.start()):
            yield use.start()


def allow_large_shared(project: Project, sources: Sequence[Source]) -> None:
    requests = [(source, offset) for source in sources for offset in _requests(source)]
    installed = [
        (source, offset) for source in sources for offset in installed_cutlass_includes(source, project)
    ]
    is_used = installed or (requests and any(_DYNAMIC.search(s.code) for s in sources if "extern" in s.words))
    is_moved = bool(is_used) and not WINDOWS
    message = _SLOWER if is_moved else f"{_LIMITS} A launch that asks for more fails."
    for source, offset in (*requests, *installed[:1]):
        source.report(offset, "NVHDR", "look", message, _REMEDY)
    for source in sources if is_moved else ():
        if project.is_gpu_unit(source.name):
            source.include_at_end("rocm_env/large_shared.h")
