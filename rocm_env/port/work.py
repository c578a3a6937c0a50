"""Tells code that does something from a stub that stands in its place."""

from __future__ import annotations

import re

from rocm_env.port.lexer import WORD

_IDLE = re.compile(
    r"""\s+ | [;{}] | \#.*
    | \(void\)\s*\(?\w+\)? | static_cast<void>\(\w+\)
    | (?:if\s*\([^;{}]*\)\s*\{?\s*)? return\b\s*(?:0|false|nullptr|\{\})?\s*;
    | [\w:]*(?i:assert|trap|printf|unused|unreachable|implemented|invalid|unsupported|brkpt)\w*\s*\([^;]*;
    | [A-Z_]+\s*;""",
    re.VERBOSE,
)
_PLAIN_DECLARATION = re.compile(
    r"(?!return\b|else\b)(?:[\w:<>]+[\s*&]+)+\w+\s*(?:\[[^;\]]*\]\s*)*(?:=[^;(]*)?;"
)
_DECLARED = re.compile(r"(?<![\w.])(?!return\b|else\b)\w+>?[\s*&]+(?:\(&)?([A-Za-z_]\w*)\s*(?=[,)=;\[])")
_LONGEST_STATEMENT = 400


def working_statements(code: str) -> list[str]:
    """All but casts to void, assertions, traps, messages, bare returns and declarations that call nothing."""
    statements, position = [], 0
    while position < len(code):
        limit = position + _LONGEST_STATEMENT
        if idle := _IDLE.match(code, position, limit) or _PLAIN_DECLARATION.match(code, position, limit):
            position = idle.end()
        else:
            end = code.find(";", position) + 1 or len(code)
            statements.append(code[position:end])
            position = end
    return statements


def _used_words(code: str) -> set[str]:
    statements = (part.strip("{} \t\n") for part in re.sub(r"#.*", "", code).split(";"))
    return {word for each in statements if not _IDLE.match(f"{each};") for word in WORD.findall(each)}


def does_the_same_job(candidate: str, original: str, scope: str) -> bool:
    """Whether `candidate` works on all that `original` does, of the variables which `scope` declares."""
    needed = (set(_DECLARED.findall(scope)) | {"return"}) & _used_words(original)
    return bool(working_statements(candidate)) and needed <= _used_words(candidate)
