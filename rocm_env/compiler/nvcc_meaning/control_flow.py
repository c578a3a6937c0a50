"""The blocks of one function of IR text, and the loops among them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

NAME = r'(?:[-\w.$]+|"[^"\n]*")'

_LABEL = re.compile(rf"({NAME}):")
_TARGET = re.compile(rf"label %({NAME})")
_UNNAMED_ENTRY = ""


def flood(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found = set(pending := list(starts))
    while pending:
        fresh = set(neighbours(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


@dataclass(frozen=True)
class Loop:
    header: str
    blocks: set[str]


class Function:
    def __init__(self, body: str) -> None:
        """`body` is the text between the braces."""
        self.blocks: dict[str, list[str]] = {}
        name = _UNNAMED_ENTRY
        for line in filter(None, body.split("\n")):
            if label := _LABEL.match(line):
                name = label[1]
            else:
                self.blocks.setdefault(name, []).append(line)
        self.entry = next(iter(self.blocks))
        self.successors = {name: _TARGET.findall("\n".join(lines)) for name, lines in self.blocks.items()}
        self.predecessors: dict[str, list[str]] = {name: [] for name in self.blocks}
        for name, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(name)

    def text(self) -> str:
        return "\n".join(
            line for name, lines in self.blocks.items() for line in ([f"{name}:"] if name else []) + lines
        )

    def between(self, header: str, ends: Iterable[str]) -> set[str]:
        """The blocks on the ways from `header` to `ends`. They include the entry if a way avoids it."""
        return flood(ends, lambda name: [] if name == header else self.predecessors[name])

    def innermost_loop(self, block: str) -> Loop | None:
        later = flood(self.successors[block], self.successors.__getitem__)
        if block not in later:
            return None
        cycle = later & flood([block], self.predecessors.__getitem__)
        loops = []
        for header in sorted(name for name in cycle if len(self.predecessors[name]) > 1):
            ways_back = (self.between(header, [source]) for source in self.predecessors[header])
            blocks = set().union(*(way for way in ways_back if self.entry not in way))
            if block in blocks:
                loops.append(Loop(header, blocks))
        return min(loops, key=lambda loop: len(loop.blocks), default=None)
