"""Turns one source of a command line into passes that read the same wherever the build happens to be."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocm_env.compiler.invocation import SEARCH_FLAGS, Option, Source, flatten
from rocm_env.compiler.session import Session
from rocm_env.core.digests import value_digest
from rocm_env.core.paths import path_within
from rocm_env.inventory.siblings import top_of_copy

# No host pass depends on its --offload-arch, so one value for all targets lets them share the result.
HOST_PASS_ARCH = "gfx900"
_DROPPED = ("-fdiagnostics-color", "-fcolor-diagnostics", "-B", "-L", "-l", "-Wl,", "-Xlinker", "-shared")
RELOCATABLE = "-fgpu-rdc"
_ONE_SIDE = ("--cuda-host-only", "--offload-host-only")  # from CMake's probes; both sides are always run
_LAST_WINS = re.compile(r"^(?:-O(?=[0-3sz]?$)|-std=|-fPIC$|-pthread$|-fopenmp=)")
_OUTPUTS = (".o", ".o.d", ".partial")
_PATH_MAPS = ("-fdebug-prefix-map", "-ffile-prefix-map", "-fmacro-prefix-map")


@dataclass(frozen=True)
class CompileJob:
    """One run of the compiler's front end. Relative paths start at the source root."""

    source: str
    language: str
    arch: str  # empty unless this is a device pass
    flags: list[str]
    macros: dict[str, str | None]  # None undefines
    search: list[Option]  # folders outside the store
    stored_search: list[str]
    forced_includes: list[str]
    cuid: str
    file_flags: list[str] = field(default_factory=list)  # these have no bearing on a precompiled header
    versions: list[str] = field(default_factory=list)  # of kernels, which the file's passes must all have

    def mode_flags(self, session: Session) -> list[str]:
        """All that a precompiled header must have in common with the file, macros aside."""
        side = []
        if self.arch:
            side = ["--offload-device-only", f"--offload-arch={self.arch}", *session.device_flags]
        elif self.language == "hip":
            side = ["--offload-host-only", f"--offload-arch={HOST_PASS_ARCH}"]
        if self.language == "hip":
            side += session.hip_flags
        folders = [f"-isystem{folder}" for folder in self.stored_search]
        return [*session.compile_flags, *side, *self.flags, *folders, "-x", self.language]

    def all_flags(self, session: Session) -> list[str]:
        forced = [word for name in self.forced_includes for word in ("-include", name)]
        cuid = [f"-cuid={self.cuid}"] if self.language == "hip" else []
        own = [*macro_flags(self.macros), *forced, *cuid, *self.file_flags]
        return [*flatten(self.search), *self.mode_flags(session), *own]

    def key(self, session: Session) -> str:
        words = [word.replace(session.cache, "") for word in self.all_flags(session)]
        words += self.versions
        return value_digest(session.compiler, session.wrapper, session.file_names, self.source, words)

    def for_device(self, arch: str) -> CompileJob:
        flags = []
        words = iter(self.flags)
        for flag in words:
            if flag == "-Xarch_host":
                next(words, "")
            elif not flag.startswith("-fopenmp"):
                flags.append(flag)
        return replace(self, arch=arch, flags=flags)

    def with_flag(self, flag: str) -> CompileJob:
        return replace(self, flags=_last_of_each([*self.flags, flag]))

    def with_python_headers(self, session: Session, folder: str) -> CompileJob:
        search = [folder if name == session.python_headers else name for name in self.stored_search]
        return replace(self, stored_search=search)


def macro_flags(macros: dict[str, str | None]) -> list[str]:
    return [f"-U{name}" if value is None else f"-D{name}={value}" for name, value in sorted(macros.items())]


def _among_siblings(session: Session, real: Path) -> str:
    """The way to a path beside the project. An absolute one would reach the binary through `__FILE__`."""
    top = top_of_copy(Path(session.source_root))
    if top is None or not real.is_relative_to(top) or real.is_relative_to(session.folder):
        return ""
    return Path(os.path.relpath(real, session.source_root)).as_posix()


def portable_path(session: Session, path: str) -> str:
    """The path within the store, else relative to the source root, else as it is."""
    if session.windows:
        if (inside := path_within(path, session.source_root)) is not None:
            return inside.as_posix()
        return _among_siblings(session, Path(path).resolve()) or os.path.realpath(path)
    spelled = Path(os.path.realpath(os.path.dirname(os.path.abspath(path))), os.path.basename(path))
    real = Path(path).resolve() if os.path.isdir(path) else spelled
    for root, copy in session.stored.items():
        if real.is_relative_to(root):
            return str(copy / real.relative_to(root))
    if real.is_relative_to(session.source_root):
        return str(real.relative_to(session.source_root))
    if real.is_relative_to(session.prefix):
        # The prefix differs from cell to cell; the way to it from the sources does not.
        link = Path(session.folder, "prefix")
        return os.path.relpath(link / real.relative_to(session.prefix), session.source_root)
    return _among_siblings(session, real) or str(real)


def _environment_includes(session: Session) -> list[str]:
    """The include folders of our conda prefix and of an outside Python's, which its own flags name."""
    pythons = [real for real, copy in session.stored.items() if copy == session.python_headers]
    return [os.path.join(session.prefix, "include"), *map(os.path.dirname, pythons)]


def _may_hold_headers(folder: str) -> bool:
    """Under ninja a relative -I often names the folder of the objects, whose path differs for each Python."""
    names = (name for _, _, files in os.walk(folder, followlinks=True) for name in files)
    return not all(name.endswith(_OUTPUTS) for name in names)


def _last_of_each(flags: list[str]) -> list[str]:
    """Builds say the same in many ways, such as -O2 -O3, and each way would get a precompiled header."""
    if "-Ofast" in flags:  # a later level undoes more than its level
        return flags
    kinds = [
        "" if before.startswith(("-X", "-mllvm")) else next(iter(_LAST_WINS.findall(flag)), "")
        for before, flag in zip(["", *flags], flags, strict=False)
    ]
    last = {kind: flag for kind, flag in zip(kinds, flags, strict=True) if kind}
    return [
        *(last[kind] for kind in sorted(last)),
        *(flag for kind, flag in zip(kinds, flags, strict=True) if not kind),
    ]


def host_pass(session: Session, source: Source, options: Sequence[Option]) -> CompileJob:
    """The device passes are made from this one."""
    gpu = source.language == "hip"
    flags = ["-O3"] if gpu else []  # nvcc and hipcc optimise unless told otherwise
    macros: dict[str, str | None] = {}
    search: list[Option] = []
    stored = [*session.header_folders, *filter(None, [session.python_headers])]
    forced = [session.prelude] if gpu else []
    for flag, value in options:
        if flag in SEARCH_FLAGS:
            folder = portable_path(session, value)
            if folder in (*stored, *session.builtin_folders) or not _may_hold_headers(value):
                continue
            if folder.startswith(tuple(session.stored.values())):
                stored.append(folder)
            else:
                # conda's include folder also holds CPU torch's headers, which must lose to the ROCm ones.
                is_prefix = os.path.realpath(value) in _environment_includes(session)
                search.append(("-idirafter" if is_prefix else flag, folder))
        elif flag == "-D":
            name, equals, text = value.partition("=")
            macros[name] = text if equals else "1"
        elif flag == "-U":
            macros[value] = None
        elif flag == "-include":
            forced.append(portable_path(session, value) if os.path.isfile(value) else value)
        elif flag.partition("=")[0] == "-fopenmp":
            flags.append("-fopenmp=libomp")  # openmp.cpp has that library's functions
        elif flag in (RELOCATABLE, "-fno-gpu-rdc"):  # torch adds the second whatever the project asks for
            # With clang's new driver, host code leaves the registering of kernels to clang's own linker.
            if flag == RELOCATABLE and gpu:
                flags += [flag, "--no-offload-new-driver"]
        elif flag.startswith("-std=") and ("++" in flag) == (source.language == "c"):
            continue  # one command may compile C and C++, and GCC passes over the other language's standard
        elif flag and not flag.startswith(_DROPPED + _ONE_SIDE + _PATH_MAPS):
            flags += flatten([(flag, value)])
    path = portable_path(session, source.path)
    flags = _last_of_each(flags)
    # The cuid names a file's kernels table. Left to clang, it would depend on the folder and on the pass.
    cuid = value_digest(path, macros)[:16]
    return CompileJob(
        path, source.language, "", flags, macros, list(dict.fromkeys(search)), stored, forced, cuid
    )
