"""HTML elements in which every plain string is text."""

from __future__ import annotations

import html
from collections.abc import Iterable


class Markup(str):
    """A string that is HTML already."""


def element(tag: str, *children: object, **attributes: str) -> Markup:
    """Write `class_` for `class`."""
    opening = "".join(
        f' {name.rstrip("_")}="{html.escape(value)}"' for name, value in attributes.items() if value
    )
    inner = "".join(child if isinstance(child, Markup) else html.escape(str(child)) for child in children)
    return Markup(f"<{tag}{opening}>{inner}</{tag}>")


def table(headings: Iterable[str], rows: Iterable[Iterable[object]], kind: str = "") -> Markup:
    head = element("thead", element("tr", *(element("th", text) for text in headings)))
    body = element("tbody", *(element("tr", *(element("td", cell) for cell in row)) for row in rows))
    return element("div", element("table", head, body, class_=kind), class_="scroll")


def folded(summary: str, *children: object) -> Markup:
    return element("details", element("summary", summary), *children)
