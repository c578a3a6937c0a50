"""Splits PTX into tokens, and evaluates its constant expressions."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

DEEPEST_NESTING = 64

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | /\*.*?\*/
    | (?P<token> "[^"\n]*"
      | 0[xXfFdDbB][0-9a-fA-F]+U? | (?:\d+\.\d*|\.\d+|\d+)(?:[eE][+-]?\d+)?U?
      | (?:%+|\.)?[\w$]+(?:(?:\.|::)\w+)*
      | << | >> | <= | >= | == | != | && | \|\| | (?!/\*)[-+*/%~!&|^<>(){}\[\],;:@?=] )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,32}|0[bB][01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,20})U?")
_DECIMAL = re.compile(r"(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][+-]?\d+)?")
_EXACT = re.compile(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")


class PtxError(Exception):
    """PTX that is not translated. The text names the instruction or the mistake."""


@dataclass(frozen=True)
class Real:
    """A floating-point constant, by its bits, since a NaN's must be kept."""

    bits: int
    width: int

    def as_width(self, width: int) -> int:
        if width == self.width:
            return self.bits
        if width == 64:
            return int.from_bytes(
                struct.pack(">d", *struct.unpack(">f", self.bits.to_bytes(4, "big"))), "big"
            )
        (value,) = struct.unpack(">d", self.bits.to_bytes(8, "big"))
        try:
            return int.from_bytes(struct.pack(">f", value), "big")
        except OverflowError:
            return 0xFF800000 if value < 0 else 0x7F800000


def _quotient(a: int, b: int) -> int:
    if not b:
        raise PtxError("a constant is divided by zero")
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_LEVELS: list[dict[str, Callable[[int, int], int]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63)},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": lambda a, b: a - b * _quotient(a, b)},
]
_BINARY = {sign: (rank, apply) for rank, level in enumerate(_LEVELS) for sign, apply in level.items()}
_UNARY: dict[str, Callable[[int], int]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}


def _signed_64(value: int) -> int:
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)


def _literal(token: str) -> int | Real:
    if token == "WARP_SZ":
        return 32
    if _EXACT.fullmatch(token):
        return Real(int(token[2:], 16), 4 * len(token[2:]))
    if found := _INTEGER.fullmatch(token):
        digits = found[1]
        return _signed_64(int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0))
    if _DECIMAL.fullmatch(token):
        return Real(int.from_bytes(struct.pack(">d", float(token)), "big"), 64)
    raise PtxError(f"expected a number, not '{token}'" if token else "the text ends where a number should be")


class Tokens:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = []
        self._next = position = 0
        while position < len(text):
            if not (found := _TOKEN.match(text, position)):
                raise PtxError(f"'{text[position : position + 2].strip()}' has no meaning in PTX")
            self._tokens += filter(None, [found["token"]])
            position = found.end()

    def peek(self, ahead: int = 0) -> str:
        """Empty at the end."""
        index = self._next + ahead
        return self._tokens[index] if index < len(self._tokens) else ""

    def take(self) -> str:
        self._next += 1
        return self.peek(-1)

    def skip(self, token: str) -> bool:
        found = self.peek() == token
        self._next += found
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            where = f"before '{self.peek()}'" if self.peek() else "at the end"
            raise PtxError(f"expected '{token}' {where}")

    def _primary(self, depth: int) -> int | Real:
        if depth > DEEPEST_NESTING:
            raise PtxError("a constant is nested too deeply")
        token = self.take()
        if token == "(":
            value = self.constant(depth=depth + 1)
            self.expect(")")
            return value
        if token not in _UNARY:
            return _literal(token)
        value = self._primary(depth + 1)
        if isinstance(value, int):
            return _signed_64(_UNARY[token](value))
        if token not in "+-":
            raise PtxError(f"'{token}' needs an integer")
        return Real(value.bits ^ (token == "-") << (value.width - 1), value.width)

    def constant(self, least_rank: int = 0, depth: int = 0) -> int | Real:
        value = self._primary(depth)
        while self.peek() in _BINARY and _BINARY[self.peek()][0] >= least_rank:
            rank, apply = _BINARY[self.take()]
            other = self.constant(rank + 1, depth + 1)
            if isinstance(value, Real) or isinstance(other, Real):
                raise PtxError("arithmetic on floating-point constants is not translated")
            value = _signed_64(apply(value, other))
        return value

    def integer(self) -> int:
        if isinstance(value := self.constant(), Real):
            raise PtxError("expected an integer, not a floating-point constant")
        return value
