"""Finds the line of the user's source that an instruction came from."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rocm_env.simulator.translator.module import Module
from rocm_env.simulator.translator.syntax import string_bytes

_LOCATION = re.compile(r"!dbg (!\d+)")
_FIELD = re.compile(r'(\w+): ("[^"]*"|!?\d+)')
# The compiler gives this name to the folder that holds its copies of the SDK's, torch's and our headers.
_NOT_THE_USERS = "/rocm-env/"
_LIBRARY = re.compile(r"/(rocprim|hipcub|thrust)/")


class Place(NamedTuple):
    text: str = ""  # FILE:LINE
    in_library: bool = False
    in_grid_sync: bool = False


class _Frame(NamedTuple):
    file: str
    line: str
    function: str


def _frames(module: Module, node: str) -> Iterator[_Frame]:
    """From the innermost inlined function outwards."""

    def fields(name: str) -> dict[str, str]:
        return dict(_FIELD.findall(module.metadata.get(name, "")))

    while location := fields(node):
        scope = location if "file" in location else fields(location["scope"])
        file = string_bytes(fields(scope.get("file", "")).get("filename", '""')).decode(errors="replace")
        line = location.get("line", "0")
        # The optimiser leaves no line to an instruction that it made of several.
        line = f"{scope.get('line', 1)} or below" if line == "0" else line
        yield _Frame(" ".join(file.removeprefix("./").splitlines()), line, scope.get("name", ""))
        node = location.get("inlinedAt", "")


def find_place(module: Module, ir_line: str, caller: Place) -> Place | None:
    """`caller` stands in where a whole function is a library's. None if the line has no location."""
    if not (found := _LOCATION.search(ir_line)):
        return None
    return _place_of(module, found[1], caller)


@lru_cache(maxsize=4096)
def _place_of(module: Module, node: str, caller: Place) -> Place:
    in_library = in_grid_sync = False
    for frame in _frames(module, node):
        if not frame.file.startswith(_NOT_THE_USERS):
            return Place(f"{frame.file}:{frame.line}", in_library, in_grid_sync)
        in_library |= bool(_LIBRARY.search(frame.file))
        in_grid_sync |= "cooperative_groups" in frame.file and frame.function == '"sync"'
    return Place(caller.text, in_library or caller.in_library, in_grid_sync or caller.in_grid_sync)
