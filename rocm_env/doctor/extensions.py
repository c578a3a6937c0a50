"""Finds the libraries with AMD device code that are installed in a Python, torch's and ROCm's own aside."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocm_env.audit.bundles import read_bundles
from rocm_env.audit.dlls import dll_linkage
from rocm_env.audit.elf import Elf, Linkage, is_loadable, mapped
from rocm_env.audit.verdict import MalformedError
from rocm_env.binary import pe
from rocm_env.project.hooks.editable import BUILDS_FOLDER
from rocm_env.sdk.pythons import Interpreter


@dataclass(frozen=True)
class Extension:
    name: str  # relative to its site-packages
    linkage: Linkage
    archs: frozenset[str]
    neighbours: dict[str, Linkage]  # the other libraries of its package, which it may need


def package_folders(python: Interpreter) -> list[Path]:
    sites = [folder for folder in python.search_path if folder.name.endswith("-packages")]
    return [*sites, *sorted((python.prefix / BUILDS_FOLDER).glob("editable-*"))]


def libraries_in(site: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(site):
        subfolders[:] = sorted(name for name in subfolders if name not in ("__pycache__", "include"))
        yield from (
            Path(folder, name)
            for name in sorted(names)
            if name.endswith((".so", *pe.SUFFIXES)) or ".so." in name
        )


def _read(path: Path) -> tuple[Linkage, frozenset[str]] | None:
    try:
        with mapped(path) as data:
            if not is_loadable(data) and not pe.is_pe(data):
                return None
            binary = Elf(data) if is_loadable(data) else pe.Pe(data)
            bundles = (bundle for each in binary.contents(".hip_fatbin") for bundle in read_bundles(each))
            linkage = binary.linkage() if isinstance(binary, Elf) else dll_linkage(binary)
            return linkage, frozenset(entry.arch for entry in next(bundles, []))
    except (OSError, MalformedError, pe.DamagedError):
        return None


def installed_extensions(python: Interpreter) -> list[Extension]:
    found = []
    for site in package_folders(python):
        packages: dict[str, dict[str, tuple[Linkage, frozenset[str]]]] = {}
        for path in libraries_in(site):
            name = path.relative_to(site)
            top = name.parts[0].removesuffix(".libs") if len(name.parts) > 1 else ""
            if top != "torch" and not top.startswith(("_rocm_sdk", "nvidia")) and (read := _read(path)):
                packages.setdefault(top, {})[name.as_posix()] = read
        for libraries in packages.values():
            linkages = {name: linkage for name, (linkage, _) in libraries.items()}
            found += [
                Extension(name, linkage, archs, linkages)
                for name, (linkage, archs) in libraries.items()
                if archs
            ]
    return found
