"""Finds the kernels whose threads draw their places from an atomic counter, and so write in no fixed order.

A few repeats on one GPU can give the same order each time, and another GPU may still give another.
"""

from __future__ import annotations

import gzip
import re
from pathlib import Path

from rocm_env.binary.kernels import LIBRARY_NAMESPACES, function_name
from rocm_env.compiler.codegen import IR_SUFFIX

_KERNEL = re.compile(r'(?ms)^define [^\n@]*amdgpu_kernel [^\n@]*@"?([^"(]+).*?^}')
_COUNTING = re.compile(r"(%[\w.]+) = atomicrmw (?:volatile )?(?:add|sub|uinc_wrap|udec_wrap) ")


def _uses_a_count(body: str) -> bool:
    return any(len(re.findall(rf"{re.escape(name)}(?![\w.])", body)) > 1 for name in _COUNTING.findall(body))


def unordered_kernels(ir_folder: Path) -> list[str]:
    """Their symbols. A library's sort or scan counts that way too, and yet has one right answer."""
    texts = (
        gzip.decompress(path.read_bytes()).decode(errors="replace")
        for path in ir_folder.glob(f"*{IR_SUFFIX}")
    )
    found = {kernel[1] for text in texts for kernel in _KERNEL.finditer(text) if _uses_a_count(kernel[0])}
    return sorted(symbol for symbol in found if not function_name(symbol).startswith(LIBRARY_NAMESPACES))
