"""Spares a host pass some 2,500 functions of pybind11 that clang would generate, optimise and then drop.

They hang from `error_already_set::what`. It is inline, but only its definition says so. That makes it the
key function of its class, which clang emits unasked. Saying `inline` in the class too means the same in C++.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from rocm_env.core.files import write_file

DEFINING_HEADER = "pybind11/pybind11.h"
_DEFINITION = b"\ninline const char *error_already_set::what() const noexcept {"
# Of one length: clang refuses a precompiled header if a file that it read has another size on disk.
_DECLARATION = b"\n    const char *what() const noexcept override;"
_AS_INLINE = b"\n    inline const char *what() const noexcept;  "


def inlining_flags(search: Sequence[str], folder: Path) -> list[str]:
    """These have clang read an edited copy, put in `folder`. Empty if pybind11 is written otherwise."""
    home = next((Path(at) for at in search if os.path.isfile(f"{at}/{DEFINING_HEADER}")), None)
    if not home or _DEFINITION not in (home / DEFINING_HEADER).read_bytes():
        return []
    original, edited = home / "pybind11/pytypes.h", folder / "pytypes.h"
    text = original.read_bytes() if original.is_file() else b""
    if text.count(_DECLARATION) != 1 or ";" in f"{original}{edited}":
        return []
    write_file(edited, text.replace(_DECLARATION, _AS_INLINE))
    return ["-Xclang", "-remap-file", "-Xclang", f"{original};{edited}"]
