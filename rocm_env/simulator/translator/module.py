"""An index of a module's text. A function or a type is parsed only when a kernel needs it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from rocm_env.simulator.translator.syntax import Tokens
from rocm_env.simulator.translator.types import Type, parse_type, starts_type

_NAME = r'(?:"[^"]*"|[-\w.$]+)'
_DEFINITION = re.compile(rf"\n(?:define [^@\n]*(@{_NAME})|([%@]{_NAME}) = (.*)|attributes (#\d+) = (.*))")
_METADATA = re.compile(r"\n(!\d+) = (.*)")
_LABEL = re.compile(rf"({_NAME}):")
_TARGET = re.compile(rf"label (%{_NAME})")


@dataclass
class Parameter:
    name: str
    type: Type
    passing: str = ""  # byref or byval, if it points to the argument
    content: Type | None = None
    alignment: int = 0


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Parameter]
    attributes: str
    header: str
    blocks: dict[str, list[str]] = field(default_factory=dict)  # the entry is first

    @cached_property
    def successors(self) -> dict[str, list[str]]:
        return {label: _TARGET.findall(lines[-1]) for label, lines in self.blocks.items()}


class Module:
    def __init__(self, text: str, *, lowered: bool) -> None:
        """`lowered` IR has been through the back end's IR passes. Version 1 of a package holds other."""
        self.lowered = lowered
        self._text = text
        self._starts: dict[str, int] = {}
        self._attributes: dict[str, str] = {}
        self._types: dict[str, Type] = {}
        self._functions: dict[str, Function] = {}
        self.definitions: dict[str, str] = {}  # of types and variables
        for match in _DEFINITION.finditer(text):
            if match[1]:
                self._starts[match[1]] = match.start() + 1
            elif match[2]:
                self.definitions[match[2]] = match[3]
            else:
                self._attributes[match[4]] = match[5]

    def parse_type(self, tokens: Tokens) -> Type:
        return parse_type(tokens, self._named_type)

    def _named_type(self, name: str) -> Type:
        if name not in self._types:
            self._types[name] = self.parse_type(Tokens(self.definitions[name].removeprefix("type ")))
        return self._types[name]

    @cached_property
    def metadata(self) -> dict[str, str]:
        return dict(_METADATA.findall(self._text, max(self._text.find("\n!0 = "), 0)))

    def attached_number(self, line: str, kind: str) -> int | None:
        """The first number in the metadata of this kind that a definition has."""
        node = re.search(rf"!{re.escape(kind)} (!\d+)", line)
        return int(self.metadata[node[1]].split()[1].rstrip(",}")) if node else None

    def defines(self, name: str) -> bool:
        return name in self._starts

    @cached_property
    def pointed_to(self) -> list[str]:
        """The functions that an indirect call can reach."""
        mentions = set(re.findall(rf"ptr (@{_NAME})|\[ (@{_NAME})", self._text))
        return [name for name in self._starts if (name, "") in mentions or ("", name) in mentions]

    def signature(self, name: str) -> tuple[Type, list[Type]]:
        function = self.function(name)
        return function.result, [parameter.type for parameter in function.parameters]

    def function(self, name: str) -> Function:
        if name not in self._functions:
            start = self._starts[name]
            header, *body = self._text[start : self._text.index("\n}\n", start)].split("\n")
            self._functions[name] = function = self._parse_header(name, header)
            self._split_blocks(function, body)
        return self._functions[name]

    def _parse_header(self, name: str, header: str) -> Function:
        tokens = Tokens(header[header.index(name + "(") + len(name) + 1 :])
        parameters = []
        while not tokens.accept(")"):
            if not starts_type(tokens.peek()):
                raise tokens.puzzled()
            parameter = Parameter("", self.parse_type(tokens))
            while tokens.peek()[0] != "%":
                if tokens.peek() in ("byref", "byval"):
                    parameter.passing, _ = tokens.take(), tokens.take()
                    parameter.content = self.parse_type(tokens)
                elif tokens.accept("align"):
                    parameter.alignment = int(tokens.peek())
                tokens.skip()
            parameter.name = tokens.take()
            parameters.append(parameter)
            tokens.accept(",")
        attributes = "".join(self._attributes.get(token, "") for token in tokens.rest())
        tokens = Tokens(header)
        while not starts_type(tokens.peek()):
            tokens.skip()
        return Function(name, self.parse_type(tokens), parameters, attributes, header)

    @staticmethod
    def _split_blocks(function: Function, body: list[str]) -> None:
        lines: list[str] = []
        if not _LABEL.match(body[0]):
            unnamed = sum(parameter.name[1:].isdigit() for parameter in function.parameters)
            function.blocks[f"%{unnamed}"] = lines
        for line in body:
            if line.startswith(("    #dbg", "  ;")) or not line:
                continue
            if line.startswith(("    ", "  ]")):  # the cases of a switch
                lines[-1] += line
            elif label := _LABEL.match(line):
                lines = function.blocks[f"%{label[1]}"] = []
            else:
                lines.append(line)
