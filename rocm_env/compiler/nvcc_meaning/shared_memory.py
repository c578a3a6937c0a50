"""Aligns dynamic shared memory as CUDA does, whatever type a kernel declares it with."""

from __future__ import annotations

import re

CUDA_ALIGNMENT = 16

_DYNAMIC_SHARED = re.compile(r"(\n@\S+ = external [^\n]*addrspace\(3\) global [^\n]*, align )(\d+)")


def with_aligned_dynamic_shared(module: str) -> str:
    variables, separator, functions = module.partition("\ndefine ")
    aligned = _DYNAMIC_SHARED.sub(lambda found: f"{found[1]}{max(int(found[2]), CUDA_ALIGNMENT)}", variables)
    return aligned + separator + functions
