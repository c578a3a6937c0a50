"""Keeps the meaning of braces that give a vector type only some of its members, or name them.

CUDA's vectors are plain structures, whose other members are then zero. HIP's have constructors, which
refuse such a list or, in older releases, repeat its one value in every member.
"""

from __future__ import annotations

import re

from rocm_env.port.lexer import arguments, before
from rocm_env.port.source import Source

_VECTOR = re.compile(r"(?:u?(?:char|short|int|long|longlong)|float|double)[234]")
_NAMED = r"\s*(?:\w+\s*,\s*)*(?P<name>\w+)\s*(?P<array>(?:\[[^\[\];]*\]\s*)+)?(?:=\s*)?"
_FIRST_DECLARATOR = re.compile(rf"(?:{_NAMED}|\s*)\{{")
_NEXT_DECLARATOR = re.compile(rf"\}}\s*,{_NAMED}\{{")
_MOST_DECLARATORS = 32  # keeps the time linear
_NUMBER = re.compile(r"\s*-?\.?\d[\w.]*\s*")
_ZERO = re.compile(r"\s*(0(?:\.0*)?[fFuUlL]*)\s*")
_MEMBER = re.compile(r"\s*(\.([xyzw])\s*=)")
# Here the brace opens a body.
_NOT_A_VALUE = re.compile(r"(?:->|\bstruct|\bclass|\bunion|\bpublic|:)$")
_MESSAGE = "The members of a vector that its braces leave out are zero."


def complete_initialisers(source: Source) -> None:
    for use in source.find(set(filter(_VECTOR.fullmatch, source.words))):
        if _NOT_A_VALUE.search(before(source.code, use.start())[-8:]) or source.is_for_rocm(use.start()):
            continue
        head = _FIRST_DECLARATOR.match(source.code, use.end(), use.end() + 200)
        for _ in range(_MOST_DECLARATORS):
            if not head or not (spans := arguments(source.code, head.end() - 1)):
                break
            if not head["array"]:
                _complete(source, spans, int(use[0][-1]))
            elif len(spans) == 1 and (zero := _ZERO.fullmatch(source.code, *spans[0])):
                source.replace(*zero.span(1), "")
                source.report(use.start(), "VECOP", "mended", _MESSAGE)
            end = spans[-1][1]
            head = _NEXT_DECLARATOR.match(source.code, end, end + 200) if head["name"] else None


def _complete(source: Source, spans: list[tuple[int, int]], size: int) -> None:
    values = [source.code[start:end] for start, end in spans]
    if not values[-1].strip():
        spans, values = spans[:-1], values[:-1]
    members = [member for span in spans if (member := _MEMBER.match(source.code, *span))]
    if members:
        if "".join(member[2] for member in members) != "xyzw"[: len(spans)]:
            return
    elif not 0 < len(spans) < size or not all(map(_NUMBER.fullmatch, values)):
        return  # a name can be a whole vector, or a macro for several values
    for member in members:
        source.replace(*member.span(1), "")
    end = spans[-1][0] + len(values[-1].rstrip())
    source.replace(end, end, ", 0" * (size - len(spans)))
    source.report(end, "VECOP", "mended", _MESSAGE)
