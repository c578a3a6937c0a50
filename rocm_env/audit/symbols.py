"""Resolves a package's undefined symbols as the loader would after `import torch`. Nothing is loaded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from rocm_env.audit.dlls import DllResolver
from rocm_env.audit.elf import Elf, Linkage, is_loadable, mapped
from rocm_env.audit.verdict import MalformedError, Problem, some_of
from rocm_env.sdk import resolve_sdk
from rocm_env.sdk.torch import InstalledTorch

_SYSTEM_FOLDERS = ("/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib64", "/usr/lib64", "/usr/lib")


def resolver_for(torch: InstalledTorch, package: Mapping[str, Linkage]) -> Resolver | DllResolver:
    return (DllResolver if torch.is_for_windows else Resolver)(torch, package)


class Resolver:
    def __init__(self, torch: InstalledTorch, package: Mapping[str, Linkage]) -> None:
        self._torch = torch
        self._own = {
            name: each for file, each in package.items() for name in (PurePosixPath(file).name, each.soname)
        }
        self._folders = _search_folders(torch)
        self._linkage = cache(_read_linkage)
        self._loaded: dict[str, Linkage] = {}
        python = torch.python.executable.resolve()
        self._global = self._closure(python.name, python.parent)
        self._global += self._closure("libtorch_global_deps.so", torch.folder / "lib")
        # A wheel holds ROCm's libraries under unversioned file names; the loader reuses them by soname.
        for path in sorted(torch.folder.glob("lib/lib*.so")):
            if re.match(r"lib(amdhip|hip|roc|hsa)", path.name) and (linkage := self._linkage(path)):
                self._loaded.setdefault(linkage.soname, linkage)

    def check(self, file: str, linkage: Linkage) -> Iterator[Problem]:
        found = {name: self._closure(name) for name in linkage.needed}
        place = f"the torch at {self._torch.folder}"
        if missing := [name for name, closure in found.items() if not closure]:
            yield Problem("missing-library", file, f"needs {some_of(missing, 10)}, not found with {place}")
            return
        absent = set(linkage.imports)
        for provider in (*self._global, *(each for closure in found.values() for each in closure)):
            absent = absent - provider.exports
        for name, versions in linkage.needed_versions.items():
            if name in found and (defined := found[name][0].defined_versions):
                absent |= {f"version {version} of {name}" for version in versions - defined}
        if absent:
            yield Problem(
                "undefined-symbol", file, f"needs what is not there with {place}: {some_of(absent)}"
            )

    def _closure(self, name: str, *near: Path) -> list[Linkage]:
        """The library of that name, then all that it needs; empty if it is not found."""
        closure, seen, queue = [], {name}, [(name, list(near))]
        for wanted, folders in queue:
            linkage, rpaths = self._find(wanted, folders)
            if linkage:
                closure.append(linkage)
                queue += [(each, rpaths) for each in linkage.needed if each not in seen]
                seen.update(linkage.needed)
        return closure

    def _find(self, name: str, near: Iterable[Path]) -> tuple[Linkage | None, list[Path]]:
        if linkage := self._own.get(name) or self._loaded.get(name):
            return linkage, []
        for folder in (*near, *self._folders):
            if linkage := self._linkage(folder / name):
                origin = str((folder / name).resolve().parent)
                entries = (re.sub(r"\$\{?ORIGIN\}?", "\0", entry) for entry in linkage.rpaths)
                return linkage, [Path(entry.replace("\0", origin)) for entry in entries]
        return None, []


def _search_folders(torch: InstalledTorch) -> list[Path]:
    folders = [torch.folder / "lib", *sorted(torch.folder.parent.glob("_rocm_sdk_*/lib"))]
    folders += [Path(entry) for entry in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry]
    folders += [torch.python.prefix / "lib", torch.python.executable.resolve().parent.parent / "lib"]
    resolution = resolve_sdk(python=torch.python.executable)
    if resolution.found and resolution.sdk().kind != "default":  # whose libraries are only stubs
        folders += resolution.sdk().library_dirs
    return [*folders, *map(Path, _SYSTEM_FOLDERS)]


def _read_linkage(path: Path) -> Linkage | None:
    try:
        with mapped(path) as data:
            return Elf(data).linkage() if is_loadable(data) else None
    except (OSError, MalformedError):
        return None
