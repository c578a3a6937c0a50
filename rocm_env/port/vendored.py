"""Finds the libraries that a project carries along, and those among them that already know HIP."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Set

from rocm_env.port.branches import Live
from rocm_env.port.source import Source

_VENDOR_FOLDER = re.compile(
    r"(?:^|/)(?:third[-_]?party|3rd[-_]?party|extern(?:als?)?|vendor(?:ed)?|dep(?:endencie)?s|submodules)/[^/]+/",
    re.IGNORECASE,
)
_HIP_COMPILER_MACROS = frozenset({"__HIP__", "__HIPCC__", "__HIP_PLATFORM_AMD__", "__HIP_DEVICE_COMPILE__"})


def library_folder(name: str) -> str | None:
    match = _VENDOR_FOLDER.search(name)
    return name[: match.end()] if match else None


def hip_aware_libraries(sources: Iterable[Source], cuda_names: Set[str]) -> dict[str, list[Source]]:
    """Folder to files, for libraries that test for HIP's compiler and need no renaming under it."""
    libraries: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        if folder := library_folder(source.name):
            libraries[folder].append(source)
    api = {name for name in cuda_names if name.startswith("cuda")}
    return {
        folder: files
        for folder, files in libraries.items()
        if any(source.words & _HIP_COMPILER_MACROS for source in files)
        and not any(
            source.under_hip.at(use.start()) == Live.YES for source in files for use in source.find(api)
        )
    }
