"""Finds the stored headers that a file includes before it says anything else.

Only those may be precompiled. The walk follows the project's own headers and stops at the first thing
that it is not sure of.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from rocm_env.port.conditions import Macros, evaluate

MAX_DEPTH = 50
_GAP = re.compile(r"(?:\s|//(?:\\\n|[^\n])*|/\*.*?\*/)*", re.S)
_DIRECTIVE = re.compile(r'#(?:"(?:\\.|[^"\\\n])*"|\\\n|/\*.*?\*/|[^\n])*', re.S)
_COMMENT = re.compile(r"/\*.*?\*/|//.*", re.S)
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|\s(\w+))")


@dataclass(frozen=True)
class Step:
    header: str
    changed: frozenset[str]  # the macros that the project has defined or undefined before it
    tested: frozenset[str]  # and those that it has asked about


class _Unsure(Exception):
    """Ends the walk."""


def _directives(text: str) -> Iterator[tuple[str, str]]:
    """Name and operand of each directive; a line of code has the empty name."""
    position = 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        if directive := _DIRECTIVE.match(text, gap.end()):
            line = _COMMENT.sub(" ", directive[0].replace("\\\n", ""))
            parts = re.match(r"#\s*(\w*)(.*)", line, re.S)
            yield (parts[1], parts[2].strip()) if parts else ("", "")
            position = directive.end()
        else:
            position = text.find("\n", gap.end()) + 1 or len(text)
            code = text[gap.end() : position]
            if "/*" in code or 'R"' in code or code.endswith("\\\n"):
                raise _Unsure  # it may run on over lines that look like directives
            yield "", ""


class _Walk:
    def __init__(
        self, macros: dict[str, str], quote: Sequence[str], own: Sequence[str], stored: Sequence[str]
    ) -> None:
        self._macros, self._quote, self._own, self._stored = macros, quote, own, stored
        self._changed: set[str] = set()
        self._tested: set[str] = set()
        self._once: set[str] = set()
        self.steps: list[Step] = []

    def _holds(self, directive: str, operand: str) -> bool:
        expression = {"ifdef": f"defined {operand}", "ifndef": f"!defined {operand}"}.get(directive, operand)
        names = set(re.findall(r"\b[A-Za-z_]\w*", expression)) - {"defined"}
        self._tested |= names
        values = {}
        for name in names & self._macros.keys():
            if number := re.fullmatch(r"([1-9]\d*|0)L*", self._macros[name]):
                values[name] = int(number[1])
            elif re.search(rf"\b{name}\b", _DEFINED.sub("", expression)):
                raise _Unsure
            else:
                values[name] = 1
        result = evaluate(expression, Macros(values, lambda _: True))
        if result is None:
            raise _Unsure
        return result

    def include(self, name: str, first: Sequence[str], depth: int) -> None:
        for folder in (*first, *self._own):
            if os.path.isfile(path := os.path.join(folder, name)):
                self.read(path, depth + 1)
                return
        if os.path.isabs(name) or not any(os.path.isfile(os.path.join(at, name)) for at in self._stored):
            raise _Unsure
        self.steps.append(Step(name, frozenset(self._changed), frozenset(self._tested)))

    def _act(self, directive: str, operand: str, path: str, depth: int) -> None:
        if directive == "include" and re.fullmatch(r'<[^>]+>|"[^"]+"', operand):
            self.include(
                operand[1:-1], [os.path.dirname(path), *self._quote] if operand[0] == '"' else [], depth
            )
        elif directive in ("define", "undef") and (name := re.match(r"\w+", operand)):
            self._changed.add(name[0])
            self._macros[name[0]] = operand[name.end() :].strip()
            if directive == "undef":
                del self._macros[name[0]]
        elif (directive, operand) == ("pragma", "once"):
            self._once.add(os.path.realpath(path))
        else:
            raise _Unsure

    def read(self, path: str, depth: int = 0) -> None:
        if depth > MAX_DEPTH:
            raise _Unsure
        if os.path.realpath(path) in self._once:
            return
        with open(path, encoding="utf-8-sig", errors="replace") as handle:
            text = handle.read()
        groups: list[
            str
        ] = []  # each open conditional is "live", still "waiting" for a true branch, or "done"
        for directive, operand in _directives(text):
            live = all(state == "live" for state in groups)
            if directive in ("if", "ifdef", "ifndef"):
                groups.append(
                    "done" if not live else "live" if self._holds(directive, operand) else "waiting"
                )
            elif directive in ("elif", "else") and groups:
                if groups[-1] != "waiting":
                    groups[-1] = "done"
                elif directive == "else" or self._holds(directive, operand):
                    groups[-1] = "live"
            elif directive == "endif" and groups:
                groups.pop()
            elif live or directive.startswith("elif"):
                self._act(directive, operand, path, depth)


def leading_includes(
    source: str,
    forced: Sequence[str],
    *,
    macros: Mapping[str, str],
    quote_folders: Sequence[str],
    own_folders: Sequence[str],
    stored_folders: Sequence[str],
) -> list[Step]:
    """The walk takes it that stored headers change no macro; the caller checks that with each step's sets."""
    walk = _Walk(dict(macros), quote_folders, own_folders, stored_folders)
    try:
        for name in forced:
            walk.include(name, [".", *quote_folders], 0)
        walk.read(source)
    except (_Unsure, OSError):
        pass
    return walk.steps
