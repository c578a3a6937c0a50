"""Tokens of LLVM's textual IR."""

from __future__ import annotations

import re

_TOKEN = re.compile(r'[%@c]?"[^"]*"|;.*|[%@!#$]?[-+\w.$]+|\S')
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class UnsupportedError(Exception):
    """The IR holds something that the simulator cannot run. The message names it, as a noun."""


class Tokens:
    def __init__(self, text: str) -> None:
        self.items: list[str] = _TOKEN.findall(text)
        if self.items and self.items[-1][0] == ";":
            self.items.pop()
        self.items.append("")
        self.position = 0

    def peek(self) -> str:
        return self.items[self.position]

    def take(self) -> str:
        token = self.items[self.position]
        if not token:
            raise self.puzzled()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.items[self.position] == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.puzzled()

    def skip(self) -> None:
        """Pass one token, or a whole bracketed group."""
        closer = _CLOSERS.get(self.take())
        while closer and not self.accept(closer):
            self.skip()

    def take_group(self) -> list[str]:
        """The tokens between the next bracket and its partner."""
        start = self.position
        self.skip()
        return self.items[start + 1 : self.position - 1]

    def rest(self) -> list[str]:
        return self.items[self.position :]

    def puzzled(self) -> UnsupportedError:
        return UnsupportedError(f"the IR `{' '.join(self.items)[:200].strip()}`")


def string_bytes(token: str) -> bytes:
    """The content of a quoted token."""
    quoted = token[token.index('"') + 1 : -1].encode()
    return re.sub(rb"\\(\\|\w\w)", lambda m: b"\\" if m[1] == b"\\" else bytes([int(m[1], 16)]), quoted)
