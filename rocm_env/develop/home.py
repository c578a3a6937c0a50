"""Makes the folder that passes for ROCM_HOME under `rocm-env run`. Its compilers port what they are given."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import rocm_env
from rocm_env.compiler.session import Session
from rocm_env.compiler.setup import Headers, open_session
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.files import locked, write_file
from rocm_env.core.machine import job_limit
from rocm_env.core.process import capture
from rocm_env.develop.tools import Tools
from rocm_env.sdk.candidates import STANDS_FOR_FILE
from rocm_env.sdk.stamps import sdk_stamp, stamp

CXX_LIBRARY_FOLDER = "cxx-library"
_CODE = Path(rocm_env.__file__).parent
_ROLES = {
    "bin/nvcc": "nvcc",
    "bin/hipcc": "hipcc",
    "bin/c++": "c++",
    "bin/cc": "cc",
    "llvm/bin/clang++": "c++",
}
_LAUNCH = "import sys; sys.path.insert(0, sys.argv.pop(1)); from rocm_env.develop.front import main; main()"


def open_home(tools: Tools, archs: Sequence[str]) -> Session:
    """Kept from one command to the next, since storing the headers takes seconds."""
    headers = tools.layout.include_dirs[:1] if tools.layout else ()
    code = stamp(*(_CODE / part for part in ("compiler", "develop", "port", "project")))
    inputs = (sys.executable, tools.python.executable, tools.prefix, tools.sdk.root, archs, job_limit())
    folder = cache_root() / "sessions" / value_digest(inputs, code, sdk_stamp(tools.sdk), stamp(*headers))
    with locked(cache_root() / "locks" / folder.name):
        if (folder / STANDS_FOR_FILE).exists():
            session = Session.load(str(folder / "session.json"))
            kept = [
                *session.stored.values(),
                *session.builtin_folders,
                *(flag for flag in session.link_inputs if not flag.startswith("-")),
                f"{folder}/ir",
            ]
            if all(map(os.path.exists, kept)):  # pruning the cache may have taken one
                os.utime(folder)
                return session
        shutil.rmtree(folder, ignore_errors=True)
        return _make_home(folder, tools, archs)


def _make_home(folder: Path, tools: Tools, archs: Sequence[str]) -> Session:
    layout, sdk = tools.layout, tools.sdk
    ask = "import sysconfig; print(sysconfig.get_path('include'))"
    python_headers = Path(capture([tools.python.executable, "-I", "-B", "-c", ask]).strip())
    (folder / "no-sources").mkdir(parents=True)
    # TheRock's core wheel has the run time under its soname alone, which -lamdhip64 does not find.
    (folder / "linkable").mkdir()
    if sdk.hip_library and sdk.hip_library.name != "libamdhip64.so":
        (folder / "linkable/libamdhip64.so").symlink_to(sdk.hip_library)
    session = open_session(
        folder,
        source_root=folder / "no-sources",
        sdk=sdk,
        prefix=tools.prefix,
        cache=cache_root(),
        archs=archs,
        headers=Headers(
            layout.include_dirs if layout else (), python_headers, layout.device_python if layout else None
        ),
        library_dirs=[*(layout.library_dirs if layout else ()), folder / "linkable"],
    )
    if sdk.kind != "default" and not tools.torch:
        # With no torch to bring the run time, a program finds the SDK's by its RPATH, as in a stock build.
        session = replace(session, unlinkable=[])
        session.save()
    # What one session has built is run under the next, so they all keep their IR in one place.
    (cache_root() / "ir").mkdir(exist_ok=True)
    session.ir_folder.symlink_to(cache_root() / "ir")
    (folder / "bin/ninja").symlink_to(tools.prefix / "bin/ninja")
    _write_compilers(folder, tools)
    _link_cxx_library(folder / CXX_LIBRARY_FOLDER, tools.prefix)
    (folder / ".info").unlink()
    write_file(folder / ".info/version", f"{sdk.rocm_version}\n")
    write_file(folder / STANDS_FOR_FILE, f"{sdk.root}\n")
    return session


def _link_cxx_library(folder: Path, prefix: Path) -> None:
    """Code that is compiled against conda's C++ headers may need more than an older system library has."""
    pattern = "libstdc++.so.6.*"
    own = sorted(prefix.glob(f"lib/{pattern}"))
    systems = [
        path for at in ("lib/*-linux-gnu", "lib64", "lib") for path in Path("/usr").glob(f"{at}/{pattern}")
    ]
    if own and all(path.name < own[0].name for path in systems):
        folder.mkdir()
        (folder / "libstdc++.so.6").symlink_to(own[0])


def _write_compilers(folder: Path, tools: Tools) -> None:
    torch_dir = str(tools.layout.package_dir) if tools.layout else ""
    # A cache of bytecode of its own: the front starts twice for each file, from a tree that may be read-only.
    python = [sys.executable, "-I", "-X", f"pycache_prefix={cache_root() / 'bytecode'}"]
    for name, role in (*_ROLES.items(), ("bin/rocm-env-pass", "rocm-env-pass")):
        command = [*python, "-c", _LAUNCH, str(_CODE.parent), str(folder / "session.json"), torch_dir, role]
        write_file(folder / name, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', executable=True)
