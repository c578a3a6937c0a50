"""Tells whether two orders of the same includes give the same program.

They do if each header yields the same text in both, and the same macros are left. Only the order of the
declarations differs then. The project's code comes after them all, and C++ requires a header's inline
functions and templates to mean the same wherever the header is included.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

_MARKER = re.compile(r'\n# \d+ "([^\n]*)"[ \d]*(?=\n)')
_MACRO = re.compile(r"\n#(define|undef) (\w+)([^\n]*)")
# TORCH_WARN_ONCE numbers a local flag with __COUNTER__, in the order of the includes. Nothing else names it.
_WARNED_FLAG = re.compile(r"(?<=static const auto torch_warn_once_)\d+")


def meaning_of(preprocessed: str, library_folders: Sequence[str]) -> str:
    """A digest of the output of `-E -dD`.

    The C and C++ libraries give some declarations from whichever of their headers comes first, and repeat
    others. So of those in `library_folders`, only the set of lines counts.
    """
    macros = {
        name: text if action == "define" else None for action, name, text in _MACRO.findall(preprocessed)
    }
    parts, library = _MARKER.split(f"\n{_MACRO.sub('', preprocessed)}"), tuple(library_folders)
    by_file: dict[str, list[str]] = {}
    library_lines: set[str] = set()
    for file, text in zip(parts[1::2], parts[2::2], strict=True):
        if file.startswith(library):
            library_lines.update(map(str.strip, text.splitlines()))
        elif not file.startswith("<"):
            by_file.setdefault(file, []).extend(_WARNED_FLAG.sub("", text).split())
    texts = sorted(" ".join(words) for words in by_file.values())
    defined = sorted(name + text for name, text in macros.items() if text is not None)
    return hashlib.sha256("\n".join([*texts, *sorted(library_lines), *defined]).encode()).hexdigest()
