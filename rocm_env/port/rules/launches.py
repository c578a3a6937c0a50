"""nvcc takes `<< <` and `>> >` around a launch's configuration, and clang does not."""

from __future__ import annotations

import re

from rocm_env.port.lexer import LOOKAHEAD, before
from rocm_env.port.source import Source

_OPENING = re.compile(r"(?<!<)<\s{0,80}(<)\s{0,80}(<)(?!<)")
_CLOSING_OR_END = re.compile(r">\s{0,80}(>)\s{0,80}(>)(?=\s{0,80}(?:[(\n]|\Z))|;|<\s{0,80}<\s{0,80}<")


def join_launch_brackets(source: Source) -> None:
    for opening in _OPENING.finditer(source.code):
        if re.search(r"\boperator$", before(source.code, opening.start())[-9:]):
            continue
        closing = _CLOSING_OR_END.search(source.code, opening.end(), opening.end() + LOOKAHEAD)
        if closing and closing[1]:
            _join(source, opening)
            _join(source, closing)


def _join(source: Source, brackets: re.Match[str]) -> None:
    if len(brackets[0]) > 3:
        source.replace(brackets.start(), brackets.start() + 1, brackets[1] * 3)
        source.replace(*brackets.span(1), "")
        source.replace(*brackets.span(2), "")
        source.report(brackets.start(), "CHEV", "mended", "Spaced launch brackets are joined.")
