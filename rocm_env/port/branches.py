"""A file's directives, and which of its conditional branches a build takes."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from rocm_env.port.conditions import Macros, evaluate, is_rocm_macro
from rocm_env.port.lexer import WORD

_DIRECTIVE = re.compile(r"^[ \t\f]*#[ \t]*([a-z_]+)(.*)", re.MULTILINE)
_OPENERS = ("if", "ifdef", "ifndef")
_CONTINUERS = ("elif", "elifdef", "elifndef", "else")


class Live(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


@dataclass(frozen=True)
class Directive:
    name: str
    start: int
    argument_start: int
    end: int
    argument: str


@dataclass(eq=False)
class Chain:
    """One `#if`, with its `#elif`s and `#else`."""

    heads: list[Directive]
    closing: Directive | None = None
    is_include_guard: bool = False

    @cached_property
    def macros(self) -> set[str]:
        return {word for head in self.heads for word in WORD.findall(head.argument)}

    @cached_property
    def knows_rocm(self) -> bool:
        return any(map(is_rocm_macro, self.macros))

    def bodies(self) -> list[tuple[int, int]]:
        last = self.closing.start if self.closing else self.heads[-1].end
        ends = [*(head.start for head in self.heads[1:]), last]
        return [(head.end, end) for head, end in zip(self.heads, ends, strict=True)]

    def outcomes(self, macros: Macros) -> list[Live]:
        """For each branch, whether it is the one taken."""
        if self.is_include_guard:
            return [Live.YES]
        outcomes, reached = [], Live.YES
        for head in self.heads:
            truth = {True: Live.YES, None: Live.MAYBE, False: Live.NO}[_truth(head, macros)]
            outcomes.append(min(reached, truth))
            reached = min(reached, Live(Live.YES - truth))
        return outcomes


def _truth(head: Directive, macros: Macros) -> bool | None:
    if head.name == "else":
        return True
    test = "!defined " if head.name.endswith("ndef") else "defined " if head.name.endswith("def") else ""
    return evaluate(test + head.argument, macros)


def read_directives(code: str) -> list[Directive]:
    return [Directive(m[1], m.start(), m.start(2), m.end(), m[2]) for m in _DIRECTIVE.finditer(code)]


def read_chains(directives: Sequence[Directive]) -> list[Chain]:
    chains: list[Chain] = []
    unclosed: list[Chain] = []
    for index, directive in enumerate(directives):
        if directive.name in _OPENERS:
            following = directives[index + 1 : index + 2]
            guard = directive.name == "ifndef" and any(
                d.name == "define" and d.argument.split()[:1] == directive.argument.split() for d in following
            )
            unclosed.append(Chain([directive], is_include_guard=guard))
            chains.append(unclosed[-1])
        elif unclosed and directive.name in _CONTINUERS:
            unclosed[-1].heads.append(directive)
            unclosed[-1].is_include_guard = False
        elif unclosed and directive.name == "endif":
            unclosed.pop().closing = directive
    return chains


class Liveness:
    """Whether the code at an offset is compiled. A chain's own directives count as outside it."""

    def __init__(self, chains: Sequence[Chain], macros_for: Callable[[Chain], Macros]) -> None:
        events: list[tuple[int, bool, Live]] = []
        for chain in chains:
            for (start, end), outcome in zip(chain.bodies(), chain.outcomes(macros_for(chain)), strict=True):
                if outcome != Live.YES:
                    events += [(start, False, outcome), (end, True, outcome)]
        self._offsets, self._states = [0], [Live.YES]
        inside = {Live.NO: 0, Live.MAYBE: 0}
        for offset, leaving, outcome in sorted(events):
            inside[outcome] += -1 if leaving else 1
            self._offsets.append(offset)
            self._states.append(
                Live.NO if inside[Live.NO] else Live.MAYBE if inside[Live.MAYBE] else Live.YES
            )

    def at(self, offset: int) -> Live:
        return self._states[bisect_right(self._offsets, offset) - 1]

    def spans(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The parts of this stretch that may be compiled."""
        for index in range(bisect_right(self._offsets, start) - 1, bisect_right(self._offsets, end)):
            following = self._offsets[index + 1] if index + 1 < len(self._offsets) else end
            if self._states[index] != Live.NO:
                yield max(start, self._offsets[index]), min(end, following)
