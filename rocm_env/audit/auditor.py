"""Puts every file of a library or package through the checks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath

from rocm_env.audit import archives
from rocm_env.audit.device_code import (
    check_extra_targets,
    check_kernels,
    check_targets,
    read_code_object,
    read_device_code,
    serves,
)
from rocm_env.audit.dlls import dll_linkage
from rocm_env.audit.elf import Bytes, Elf, Linkage, is_loadable, mapped
from rocm_env.audit.linkage import check_linkage
from rocm_env.audit.metadata import Metadata
from rocm_env.audit.symbols import resolver_for
from rocm_env.audit.verdict import BinarySummary, MalformedError, Problem, Verdict, some_of
from rocm_env.binary import pe
from rocm_env.binary.offload_bundle import canonical_arch
from rocm_env.core.errors import InputError
from rocm_env.sdk.torch import require_torch

_ZIP_MAGIC = b"PK"
_LIBRARY_NAME = re.compile(r"\.so(\.\d+)*$")


def audit_file(
    path: Path | str,
    *,
    archs: Sequence[str] | None = None,
    forbidden_paths: Sequence[str] = (),
    torch_version: str | None = None,
    torch_python: Path | None = None,
) -> Verdict:
    """Audit a shared library, wheel or .conda package.

    `archs` are the --offload-arch values that it must have, and no others. `forbidden_paths` are the
    build's folders. With `torch_python`, every undefined symbol is resolved against that Python's torch.
    """
    path = Path(path)
    torch = require_torch(torch_python) if torch_python else None
    audit = _Audit(archs, forbidden_paths)
    metadata = Metadata(is_conda=path.suffix == ".conda")
    for name, copy in _files(path):
        with mapped(copy) as data:
            if not metadata.take(name, data):
                audit.wanted = metadata.archs if archs is None else audit.wanted
                audit.add(name, data, metadata.placeholders.get(name))
    problems = [*audit.problems, *audit.check_whole(path.name)]
    version = _release(torch_version or (torch.version if torch else metadata.torch_version))
    resolver = resolver_for(torch, audit.linkages) if torch else None
    for name, linkage in audit.linkages.items():
        problems += check_linkage(name, linkage, version)
        problems += resolver.check(name, linkage) if resolver else ()
    return Verdict(path, tuple(problems), tuple(audit.binaries))


def _files(path: Path) -> Iterable[tuple[str, Path]]:
    if not path.is_file():
        reason = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {reason}.", "Name a shared library, a wheel or a .conda package.")
    with path.open("rb") as handle:
        start = handle.read(4096)
    if is_loadable(start) or pe.is_pe(start):
        return [(path.name, path)]
    if start.startswith(_ZIP_MAGIC):
        return archives.members(path)
    raise InputError(
        f"{path} is not a 64-bit Linux shared library or Windows DLL, a wheel or a .conda package."
    )


def _release(version: str) -> tuple[int, ...] | None:
    found = re.match(r"(\d+)\.(\d+)", version)
    if version and not found:
        raise InputError(f"'{version}' is not a torch version.", "Give it as 2.13, for example.")
    return (int(found[1]), int(found[2])) if found else None


def _spellings(folder: str) -> list[bytes]:
    if not PureWindowsPath(folder).drive or folder.startswith("/"):
        return [os.fsencode(folder).rstrip(b"/")]
    # Windows' assert keeps its file's name in UTF-16.
    path = PureWindowsPath(folder)
    return [
        text.encode(encoding) for text in (str(path), path.as_posix()) for encoding in ("utf-8", "utf-16-le")
    ]


class _Audit:
    def __init__(self, archs: Sequence[str] | None, forbidden_paths: Sequence[str]) -> None:
        self.wanted = None if archs is None else [canonical_arch(arch) for arch in archs]
        self.forbidden = [
            text for path in forbidden_paths if str(path).strip("/") for text in _spellings(str(path))
        ]
        self.problems: list[Problem] = []
        self.binaries: list[BinarySummary] = []
        self.linkages: dict[str, Linkage] = {}

    def add(self, name: str, data: Bytes, placeholder: bytes | None) -> None:
        installed = data[:].replace(placeholder, b"") if placeholder else data
        paths = {path for path in self.forbidden if installed.find(path) >= 0}
        try:
            if is_loadable(data):
                paths |= self._add_binary(name, Elf(data))
            elif pe.is_pe(data) and not name.lower().endswith(".exe"):
                paths |= self._add_binary(name, pe.Pe(data))
            elif name.lower().endswith(".pyd"):
                raise MalformedError("it is no DLL for 64-bit Windows")
            elif _LIBRARY_NAME.search(name) and (not data or b"\0" in data[:64]):  # a linker script is text
                raise MalformedError("it is no 64-bit ELF library")
        except (MalformedError, pe.DamagedError) as error:
            self.problems.append(Problem("unreadable", name, f"cannot be read: {error}"))
        if paths:
            shown = some_of({os.fsdecode(path.replace(b"\0", b"")) for path in paths})
            self.problems.append(Problem("build-path", name, f"holds a path into the build: {shown}"))

    def _add_binary(self, name: str, binary: Elf | pe.Pe) -> set[bytes]:
        if isinstance(binary, Elf) and binary.machine == "EM_AMDGPU":  # loaded by hipModuleLoad
            loose = read_code_object(binary)
            archs = {loose.arch} - {""}
            self.problems += check_extra_targets(name, archs, self.wanted)
            self.binaries.append(BinarySummary(name, tuple(archs), len(loose.kernels), ()))
            return set()
        linkage = self.linkages[name] = binary.linkage() if isinstance(binary, Elf) else dll_linkage(binary)
        code, paths = read_device_code(binary, self.forbidden)
        self.problems += [*check_targets(name, code, self.wanted), *check_kernels(name, code)]
        symbols = (*binary.symbols(), *binary.symbols("SHT_SYMTAB")) if isinstance(binary, Elf) else ()
        unlinked = {
            each.name for each in symbols if not each.defined and each.name.startswith("__hip_fatbin")
        }
        if unlinked or (code.registered and not code.archs):
            message = f"was linked without the device code for {some_of(unlinked or code.registered)}"
            self.problems.append(Problem("missing-bundle", name, message))
        if binary.contents(".nv_fatbin"):
            self.problems.append(Problem("cuda-library", name, "holds device code for NVIDIA GPUs"))
        summary = BinarySummary(name, tuple(sorted(code.archs)), len(code.kernels), tuple(linkage.needed))
        self.binaries.append(summary)
        return paths

    def check_whole(self, name: str) -> Iterator[Problem]:
        """A package may hold libraries without device code, as long as one has some."""
        reported = {problem.kind for problem in self.problems}
        archs = {arch for binary in self.binaries for arch in binary.archs}
        if not any(binary.kernels for binary in self.binaries):
            if "unreadable" not in reported:
                yield Problem("no-device-code", name, "holds no kernel for an AMD GPU")
        elif "missing-target" not in reported:
            for wanted in self.wanted or ():
                if not any(serves(arch, wanted) for arch in archs):
                    yield Problem("missing-target", name, f"has no code for {wanted}")
