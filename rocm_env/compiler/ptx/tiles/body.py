"""A function's body as lines that can be looked up, dropped and added to."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from rocm_env.compiler.ir_text import LABEL, VALUE
from rocm_env.compiler.ptx.tiles.uniformity import Flow

_DEFINITION = re.compile(rf"  ({VALUE}) = (.*)")
_PHI = re.compile(r"phi (?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*(.*?) \[ ")
_INCOMING = re.compile(r"\[ (.*?), %([-\w.$]+) \]")
_TERMINATOR = re.compile(r"  (?:br|switch|ret|unreachable)\b")
_USE = re.compile(rf'({VALUE})|"[^"\n]*"')


class Turn(IntEnum):
    """The order of what is added behind one line."""

    PHI = 0
    FIRST = 1
    USUAL = 2
    LAST = 3


class Place(NamedTuple):
    """A line. The label is line 0."""

    block: str
    line: int

    @property
    def previous(self) -> Place:
        return Place(self.block, self.line - 1)


class Phi(NamedTuple):
    type: str
    incoming: list[tuple[str, str]]  # each value with its block


def phi_of(instruction: str) -> Phi | None:
    found = _PHI.match(instruction)
    return Phi(found[1], _INCOMING.findall(instruction, found.end(1))) if found else None


def values_in(instruction: str) -> list[str]:
    return list(filter(None, _USE.findall(instruction)))


class Body:
    def __init__(self, text: str) -> None:
        self.blocks: dict[str, list[str]] = {}
        for line in filter(None, text.split("\n")):
            if label := LABEL.match(line):
                lines = self.blocks[label[1]] = []
            lines.append(line)
        self.places: dict[str, Place] = {}
        self.instructions: dict[str, str] = {}
        for place, line in self._lines():
            if found := _DEFINITION.match(line):
                self.places[found[1]], self.instructions[found[1]] = place, found[2]
        ends = {block: "\n".join(lines[self.end(block).line :]) for block, lines in self.blocks.items()}
        operands = {value: values_in(instruction) for value, instruction in self.instructions.items()}
        homes = {value: place.block for value, place in self.places.items()}
        self.flow = Flow(ends, self.instructions, operands, homes)
        self._added: dict[Place, list[tuple[Turn, str]]] = defaultdict(list)
        self._dropped: set[Place] = set()
        self._aliases: dict[str, str] = {}
        self._count = 0

    def _lines(self) -> Iterator[tuple[Place, str]]:
        for block, lines in self.blocks.items():
            yield from ((Place(block, index), line) for index, line in enumerate(lines))

    def end(self, block: str) -> Place:
        return Place(block, next(i for i, line in enumerate(self.blocks[block]) if _TERMINATOR.match(line)))

    def last_phi(self, block: str) -> Place:
        return Place(block, sum(" = phi " in line for line in self.blocks[block]))

    def phi(self, value: str) -> Phi | None:
        phi = phi_of(self.instructions.get(value, ""))
        return phi and Phi(phi.type, [(self.canonical(each), block) for each, block in phi.incoming])

    def fresh_name(self) -> str:
        self._count += 1
        return f"%tile.{self._count}"

    def add(self, behind: Place, instruction: str, turn: Turn = Turn.USUAL, name: str = "") -> str:
        name = name or self.fresh_name()
        self._added[behind].append((turn, f"  {name} = {instruction}"))
        return name

    def add_phi(self, block: str, name: str, phi: Phi) -> None:
        incoming = ", ".join(f"[ {value}, %{source} ]" for value, source in phi.incoming)
        self.add(self.last_phi(block), f"phi {phi.type} {incoming}", Turn.PHI, name)

    def drop(self, value: str, in_favour_of: str = "") -> None:
        self._dropped.add(self.places[value])
        if in_favour_of:
            self._aliases[value] = in_favour_of

    def canonical(self, value: str) -> str:
        return self._aliases.get(value, value)

    def _current_lines(self) -> Iterator[tuple[Place, str]]:
        for place, line in self._lines():
            if place not in self._dropped:
                yield place, line
            added = sorted(self._added.get(place, ()), key=lambda each: each[0])
            yield from ((place, line) for _, line in added)

    def uses(self) -> dict[str, list[Place]]:
        """A phi uses a value at the end of the block that it comes from."""
        uses = defaultdict(list)
        for place, line in self._current_lines():
            instruction = found[2] if (found := _DEFINITION.match(line)) else line
            if phi := phi_of(instruction):
                for value, block in phi.incoming:
                    uses[self.canonical(value)].append(self.end(block))
            else:
                for value in values_in(instruction):
                    uses[self.canonical(value)].append(place)
        return uses

    def text(self) -> str:
        # A debugger's record of a value may lie before the place that now defines it.
        lines = (line for _, line in self._current_lines() if not line.startswith("    #dbg"))
        return "".join(f"{_USE.sub(lambda use: self.canonical(use[0]), line)}\n" for line in lines)
