"""How many waves of a kernel one SIMD can hold, going by its registers and its static shared memory."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

_SIMDS = 4  # that share the memory below


class _Simd(NamedTuple):
    registers: int  # for each lane of a wave of the usual size
    granule: int
    most_waves: int
    shared_bytes: int


_SIMD_OF = {
    "gfx950": _Simd(512, 8, 8, 160 << 10),
    "gfx9(0a|42)": _Simd(512, 8, 8, 64 << 10),
    r"gfx90\w": _Simd(256, 4, 10, 64 << 10),
    r"gfx101\d": _Simd(1024, 8, 20, 128 << 10),
    r"gfx1(10[01]|151|20\d)": _Simd(1536, 24, 16, 128 << 10),
    r"gfx1(03|10|15)\d": _Simd(1024, 16, 16, 128 << 10),
}


def occupancy(arch: str, kernel: Mapping[str, Any]) -> str:
    """Such as `4 of 8`, for blocks of the kernel's launch bound. Empty for an unknown target."""
    gpu = arch.partition(":")[0]
    if not (simd := next((simd for gpus, simd in _SIMD_OF.items() if re.fullmatch(gpus, gpu)), None)):
        return ""
    lanes, shared_bytes = kernel[".wavefront_size"], kernel[".group_segment_fixed_size"]
    granules = simd.registers // simd.granule
    width = 1 if gpu.startswith("gfx9") else lanes // 32
    waves = min(simd.most_waves, granules // max(1, -(-kernel[".vgpr_count"] * width // simd.granule)))
    if shared_bytes:
        in_a_block = -(-kernel[".max_flat_workgroup_size"] // lanes)
        waves = min(waves, max(1, simd.shared_bytes // shared_bytes * in_a_block // _SIMDS))
    return f"{waves} of {simd.most_waves}"
