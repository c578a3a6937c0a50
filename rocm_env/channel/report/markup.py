"""HTML elements in which every plain string is text."""

from __future__ import annotations

import html
import re
import sys
from collections.abc import Iterable

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\ud800-\udfff]")


class Markup(str):
    """A string that is HTML already."""


def _text(value: object) -> str:
    return html.escape(_COLOUR_CODES.sub("", str(value)))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def element(tag: str, *children: object, **attributes: str) -> Markup:
    """Write `class_` for `class`."""
    opening = "".join(
        f' {name.rstrip("_")}="{html.escape(value)}"' for name, value in attributes.items() if value
    )
    inner = "".join(child if isinstance(child, Markup) else _text(child) for child in children)
    return Markup(f"<{tag}{opening}>{inner}</{tag}>")


def table(
    headings: Iterable[str], rows: Iterable[Iterable[object]], kind: str = "", *, room: int = sys.maxsize
) -> Markup:
    """Rows that do not fit in `room` bytes are only counted."""
    shown, left_out = [], 0
    for row in (element("tr", *(element("td", cell) for cell in row)) for row in rows):
        if (room := room - len(row.encode())) >= 0:
            shown.append(row)
        else:
            left_out += 1
    head = element("thead", element("tr", *(element("th", text) for text in headings)))
    more = [element("p", f"and {left_out} more", class_="note")] if left_out else []
    return element(
        "div", element("table", head, element("tbody", *shown), class_=kind), *more, class_="scroll"
    )


def folded(summary: str, *children: object) -> Markup:
    return element("details", element("summary", summary), *children)
