"""Tells C++ code from its comments and literals, and walks brackets. All of it takes linear time."""

from __future__ import annotations

import re

from rocm_env.core.byte_order import decode_with_bom

# Nothing that a rule looks for is longer. The bound keeps unbalanced input from taking quadratic time.
LOOKAHEAD = 2000

_NOT_CODE = re.compile(
    r"""(?=[/"'\\R0-9])(?:
      (?P<comment> //(?:[^\n]*\\[ \t]*\n)*[^\n]* | /\*.*?(?:\*/|\Z) | \\[ \t]*\n )
    | (?P<raw> (?:(?<!\w)|(?<=\b[uUL])|(?<=\bu8)) R"(?P<fence>[^\s()\\"]{0,16})\( .*? (?:\)(?P=fence)"|\Z) )
    | (?P<number> (?<![\w.])\d[\w.]*(?:'\w[\w.]*)+ )
    | (?P<quoted> "[^"\\\n]*(?:\\.[^"\\\n]*)*"? | '[^'\\\n]*(?:\\.[^'\\\n]*)*'? )
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_BRACKET = re.compile(r"[()\[\]{},;]")
_ANGLE_OR_BRACKET = re.compile(r"[()\[\]{},;<]|(?<!-)>")
_SCOPES = re.compile(r"(?<![\w>])(?:::)?(?:\w+::)*$")
WORD = re.compile(r"[0-9A-Za-z_$\x80-\xff]+")


def decode(data: bytes) -> str:
    """One character for each byte, so that any encoding passes through. BOM and CRs are dropped."""
    data = decode_with_bom(data, errors="surrogateescape").encode(errors="surrogateescape")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode("latin-1")


def encode(text: str) -> bytes:
    return text.encode("latin-1")


def code_only(text: str) -> str:
    """`text` at the same offsets, with comments, line splices and the insides of literals blanked.

    Line ends within them are blanked too, so a directive is one line, as it is for the preprocessor.
    """

    def blank(match: re.Match[str]) -> str:
        size = match.end() - match.start()
        if match.lastgroup == "number":
            return match[0]
        if match.lastgroup == "comment":
            return " " * size
        return '"' + " " * (size - 2) + '"' if size > 1 else '"'

    return _NOT_CODE.sub(blank, text)


def arguments(code: str, opening: int) -> list[tuple[int, int]]:
    """The spans between the commas of the `(` or `<` at `opening`. Empty if it does not close."""
    marks = _ANGLE_OR_BRACKET if code[opening] == "<" else _BRACKET
    spans: list[tuple[int, int]] = []
    start, depth = opening + 1, 0
    for mark in marks.finditer(code, opening, opening + LOOKAHEAD):
        if mark[0] in "([{<":
            depth += 1
        elif mark[0] in ")]}>":
            depth -= 1
            if depth == 0:
                return [*spans, (start, mark.start())]
        elif depth == 1 and mark[0] == ";":
            break
        elif depth == 1:
            spans.append((start, mark.start()))
            start = mark.end()
    return []


def next_token(code: str, position: int) -> int:
    """The offset of the first character at or after `position` that is not a space."""
    ahead = code[position : position + 200]
    return position + len(ahead) - len(ahead.lstrip())


def call_arguments(code: str, after_name: int, bracket: str = "(") -> list[tuple[int, int]]:
    opening = next_token(code, after_name)
    return arguments(code, opening) if code.startswith(bracket, opening) else []


def before(code: str, position: int) -> str:
    """The stretch of code that ends at `position`, less trailing space."""
    return code[max(0, position - 200) : position].rstrip()


def qualifier(code: str, position: int) -> str:
    """The namespaces that are written before the name at `position`, such as `at::cuda::`."""
    scopes = _SCOPES.search(code[max(0, position - 80) : position])
    return scopes[0] if scopes else ""


def after(code: str, position: int) -> str:
    return code[position : position + 200].lstrip()
