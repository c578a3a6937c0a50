"""Drops a `__restrict__` that qualifies no pointer, which nvcc ignores and clang refuses."""

from __future__ import annotations

import re

from rocm_env.port.source import Source

# After a type's name. If that names a pointer, only a hint is lost.
_AFTER_A_NAME = re.compile(r"(?:>|\b(?!(?:const|volatile)\b)\w+)\s+(?:(?:const|volatile)\s+)*$")


def drop_misplaced_restrict(source: Source) -> None:
    for use in source.find({"__restrict__"}):
        behind = source.code[max(0, use.start() - 80) : use.start()]
        if _AFTER_A_NAME.search(behind) and not source.directive_at(use.start()):
            source.replace(*use.span(), "")
