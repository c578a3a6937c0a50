"""What a Windows DLL asks of the loader, and whether a torch's DLLs answer it. Nothing is loaded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from rocm_env.audit.elf import Linkage, mapped
from rocm_env.audit.verdict import Problem, some_of
from rocm_env.binary.pe import DamagedError, Pe, is_pe
from rocm_env.sdk.torch import InstalledTorch

# Windows, Python or the Visual C++ redistributable brings these.
_ALWAYS_THERE = re.compile(
    r"((api|ext)-ms-.*|python3\d*t?|ucrtbase|(vcruntime|msvcp|vcomp|concrt)140\w*"
    r"|(kernel|user|advapi|shell|ole|oleaut|gdi|ws2_)32|ntdll|bcrypt|dbghelp|shlwapi)\.dll"
)


def dll_linkage(dll: Pe) -> Linkage:
    name, exports = dll.exports()
    by_library: dict[str, set[str]] = {}
    for each in dll.imports():
        by_library.setdefault(each.library, set()).update(filter(None, [each.name]))
    imports = set[str]().union(*by_library.values())
    return Linkage(name, list(by_library), imports=imports, exports=exports, imports_by_library=by_library)


class DllResolver:
    """Python does not search PATH for an extension's DLLs, so neither does this."""

    def __init__(self, torch: InstalledTorch, package: Mapping[str, Linkage]) -> None:
        self._place = f"the torch at {torch.folder}"
        self._own = {PurePosixPath(file).name.lower(): each.exports for file, each in package.items()}
        folders = [torch.folder / "lib", *sorted(torch.folder.parent.glob("_rocm_sdk_*/bin"))]
        folders += [torch.python.prefix, torch.python.prefix / "Library/bin"]
        folders += [Path(root, "System32") for root in [os.environ.get("SYSTEMROOT")] if root]
        self._files = {path.name.lower(): path for at in reversed(folders) for path in at.glob("*.dll")}
        self._exports = cache(_read_exports)

    def _offered_by(self, library: str) -> set[str] | None:
        if library in self._own:
            return self._own[library]
        return self._exports(self._files[library]) if library in self._files else None

    def check(self, file: str, linkage: Linkage) -> Iterator[Problem]:
        missing, absent = [], set[str]()
        for library, names in linkage.imports_by_library.items():
            if _ALWAYS_THERE.fullmatch(library):
                continue
            if (offered := self._offered_by(library)) is None:
                missing.append(library)
            else:
                absent |= {f"{name} of {library}" for name in names - offered}
        if missing:
            yield Problem(
                "missing-library", file, f"needs {some_of(missing, 10)}, not found with {self._place}"
            )
        if absent:
            message = f"needs what is not there with {self._place}: {some_of(absent)}"
            yield Problem("undefined-symbol", file, message)


def _read_exports(path: Path) -> set[str] | None:
    try:
        with mapped(path) as data:
            return Pe(data).exports()[1] if is_pe(data) else None
    except (OSError, DamagedError):
        return None
