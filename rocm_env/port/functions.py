"""Which function's body an offset lies in, as far as braces tell."""

from __future__ import annotations

import re
from bisect import bisect_right

from rocm_env.port.lexer import before

_HEAD_ENDINGS = (")", "const", "noexcept", "override")
_NAME = re.compile(r"\b(?!__)(\w+)\s*\(")


class FunctionBodies:
    def __init__(self, code: str) -> None:
        self._code = code
        self._offsets = [0]
        self._openings: list[int | None] = [None]
        nesting: list[int | None] = [None]
        for brace in re.finditer(r"[{}]", code):
            if brace[0] == "{":
                opens_body = nesting[-1] is None and before(code, brace.start()).endswith(_HEAD_ENDINGS)
                nesting.append(brace.start() if opens_body else nesting[-1])
            elif len(nesting) > 1:
                nesting.pop()
            self._offsets.append(brace.start())
            self._openings.append(nesting[-1])

    def _opening(self, offset: int) -> int | None:
        return self._openings[bisect_right(self._offsets, offset) - 1]

    def hold(self, offset: int) -> bool:
        return self._opening(offset) is not None

    def helper_at(self, offset: int) -> str | None:
        """The name of the function there, if it is a `__device__` one: those run only if called."""
        if (opening := self._opening(offset)) is None:
            return None
        head = re.split(r"[;{}]", self._code[max(0, opening - 600) : opening])[-1]
        name = _NAME.search(head)
        return name[1] if name and "__device__" in head and "operator" not in head else None
