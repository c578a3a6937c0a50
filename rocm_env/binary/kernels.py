"""The kernels in a library, and their names."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from rocm_env.binary.elf import Elf
from rocm_env.binary.offload_bundle import SECTION, plain_entries, read_bundle
from rocm_env.binary.pe import Pe, is_pe

_NAME_PART = re.compile(r"L?(\d+)")
# Kernels that a project gets from header libraries, which compile many that a given input never needs.
LIBRARY_NAMESPACES = ("rocprim::", "hipcub::", "thrust::", "rocrand", "at::", "c10::")


def code_objects(data: bytes, start: int = 0) -> dict[str, bytes]:
    """The code object for each arch of the uncompressed offload bundle at `start`."""
    return dict(read_bundle(data, start)[0])


def kernels_in(libraries: Iterable[Path]) -> dict[str, set[str]]:
    """The kernels' symbols for each arch."""
    kernels: dict[str, set[str]] = {}
    for library in libraries:
        data = library.read_bytes()
        bundles = b"".join(Pe(data).contents(SECTION)) if is_pe(data) else Elf(data).section(SECTION)
        for arch, code in plain_entries(bundles):
            names = (symbol.name for symbol in Elf(code).dynamic_symbols())
            kernels.setdefault(arch, set()).update(name[:-3] for name in names if name.endswith(".kd"))
    return kernels


def function_name(symbol: str) -> str:
    """The `__global__` function that a symbol is an instantiation of, with its named namespaces."""
    if not symbol.startswith("_Z"):
        return symbol
    nested = symbol.startswith("_ZN")
    position, parts = 2 + nested, []
    while part := _NAME_PART.match(symbol, position):
        position = part.end() + int(part[1])
        parts.append(symbol[part.end() : position])
        if not nested:
            break
    return "::".join(part for part in parts if not part.startswith("_GLOBAL__N")) or symbol
