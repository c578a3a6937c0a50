"""Reads and copies the functions of a module of IR text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

NAME = r'(?:[-\w.$]+|"[^"\n]*")'
VALUE = rf"%{NAME}"
FUNCTION = re.compile(r"^(define .*\{)\n((?:.*\n)*?)\}$", re.MULTILINE)
LABEL = re.compile(rf"({NAME}):")

_NAME_OR_TEXT = re.compile(r'(?:^|%)(?P<name>[-\w.$]+)(?=(?P<colon>:)?)|"[^"\n]*"', re.MULTILINE)
_DEFINED = re.compile(r"^(?:  %([-\w.$]+) = |([-\w.$]+):)", re.MULTILINE)
_ALLOCA = re.compile(rf"  {VALUE} = alloca ")


def split_list(text: str) -> list[str]:
    """At the commas outside brackets."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(r'"[^"]*"|[][(){}<>,]', text):
        depth += (mark[0] in "([{<") - (mark[0] in ")]}>")
        if mark[0] == "," and not depth:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()] if text.strip() else []


def renamed(text: str, new_name: Callable[[str], str]) -> str:
    """Gives other names to local values and labels. They are passed without their % or colon."""

    def replace(found: re.Match[str]) -> str:
        if found[0][0] == "%":
            return f"%{new_name(found['name'])}"
        return new_name(found["name"]) if found["colon"] else found[0]

    return _NAME_OR_TEXT.sub(replace, text)


def with_names(head: str, body: str) -> tuple[str, str]:
    """Numbered values must stay in their order, and named ones need not. The entry gets a label too."""
    if not LABEL.match(body):
        entry = len(re.findall(r" %\d+[,)]", head))
        body = f"{entry}:\n{body}"
    prefix = "v"
    while re.search(rf"[%\n]{prefix}\d", f"{head}\n{body}"):
        prefix += "v"
    head, body = (renamed(text, lambda name: prefix * name.isdigit() + name) for text in (head, body))
    return head, body


def split_allocas(body: str) -> tuple[str, str]:
    """The allocas of the entry, and all the rest. The body has names."""
    entry, gap, rest = body.partition("\n\n")
    lines = entry.split("\n")
    allocas = "".join(f"{line}\n" for line in lines if _ALLOCA.match(line))
    return allocas, "\n".join(line for line in lines if not _ALLOCA.match(line)) + gap + rest


def either_body(allocas: str, test: Iterable[str], first: str, second: str, name: str) -> str:
    """Joins two versions of a body. `test` defines %NAME, which is true for the first."""
    own = {value or label: f"{name}.{index}" for index, (value, label) in enumerate(_DEFINED.findall(second))}
    second = renamed(second, lambda old: own.get(old, old))
    targets = ", ".join(f"label %{body.partition(':')[0]}" for body in (first, second))
    entry = "".join(f"  {line}\n" for line in (*test, f"br i1 %{name}, {targets}"))
    return f"{name}.choice:\n{allocas}{entry}\n{first}\n{second}"
