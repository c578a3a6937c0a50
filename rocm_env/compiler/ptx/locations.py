"""Turns an instruction's debug location into a message as clang would print it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property


class Locations:
    def __init__(self, module: str, source: str) -> None:
        self._module, self._source = module, source

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(re.findall(r"^(!\d+) = (.*)", self._module, re.MULTILINE))

    def _field(self, node: str, name: str) -> str:
        found = re.search(rf'[( ]{name}: (!?\d+|"[^"]*")', self._nodes.get(node, ""))
        return found[1] if found else ""

    def _places(self, node: str) -> Iterator[tuple[str, str]]:
        """From the statement itself out to the function that it was inlined into."""
        while node:
            name = self._field(self._field(self._field(node, "scope"), "file"), "filename").strip('"')
            raw = re.sub(r"\\([0-9A-F]{2})", lambda byte: chr(int(byte[1], 16)), name).encode("latin-1")
            if name and (line := self._field(node, "line")) not in ("", "0"):
                yield os.path.normpath(os.fsdecode(raw)), f"{line}:{self._field(node, 'column') or 1}"
            node = self._field(node, "inlinedAt")

    def error(self, location: str, message: str) -> str:
        """It stands at the innermost line of the project's own, and not within a header of ours."""
        places = list(self._places(location.rpartition(" ")[2]))
        own = [place for place in places if not os.path.isabs(place[0])] or places
        first, *callers = [":".join(place) for place in own] or [self._source]
        return f"{first}: error: {message}\n" + "".join(f"{place}: note: called here\n" for place in callers)
