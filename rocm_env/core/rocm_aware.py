"""Tells Python code whose author has thought of ROCm. The hooks load this, so it imports no more of ours."""

from __future__ import annotations

import ast
import re

_ROCM_WORD = re.compile(r"(?i:rocm|gcnArch|(?<![a-z])hip(?:cc|ify)?(?![a-z]))|(?<=[a-z])(?:Hip|HIP)")


def knows_rocm(tree: ast.Module) -> bool:
    """By its names and attributes: a comment or a message does not make code ready for ROCm."""
    names = (
        getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name", "value")
    )
    return any(isinstance(name, str) and name.isidentifier() and _ROCM_WORD.search(name) for name in names)
