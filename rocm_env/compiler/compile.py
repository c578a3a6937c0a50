"""Compiles one source into one object: a host pass, and for GPU files a device pass for each arch."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rocm_env.compiler.caching import run_cached
from rocm_env.compiler.codegen import keep_ir
from rocm_env.compiler.depfiles import read_dependencies
from rocm_env.compiler.device_link import carry_bitcode
from rocm_env.compiler.fatbin import bundle_symbol, join
from rocm_env.compiler.session import Session
from rocm_env.compiler.units import RELOCATABLE, Pass
from rocm_env.core.files import staged_file, write_file

_PYTHON_NAME = re.compile(rb"\b(?:PY_|_?Py[A-Z_])\w+")
# These say nothing of Python's version or of its structures' layout.
_HARMLESS_PYTHON_NAME = re.compile(rb"PyTorch\w*|PyMODINIT_FUNC|PyInit_\w+|PyG\w?")


@dataclass(frozen=True)
class Result:
    status: int
    diagnostics: str
    file: Path
    dependencies: list[str]


def _run(session: Session, unit: Pass, folder: Path) -> Result:
    name = unit.arch.replace(":", "_") or "host"
    output, dependencies = folder / f"{name}.o", folder / f"{name}.d"
    status, diagnostics = run_cached(session, unit, output, dependencies)
    return Result(status, diagnostics, output, [] if status else read_dependencies(dependencies))


def _mentions_python(files: list[str]) -> bool:
    names = (name for file in files for name in _PYTHON_NAME.findall(Path(file).read_bytes()))
    return not all(map(_HARMLESS_PYTHON_NAME.fullmatch, names))


def _run_device(session: Session, unit: Pass, folder: Path) -> Result:
    """Against the Python that all cells share, unless the project's files could tell the difference."""
    if session.device_python_headers not in ("", session.python_headers) and not _mentions_python(
        [unit.source]
    ):
        shared = _run(session, unit.with_python_headers(session, session.device_python_headers), folder)
        if not shared.status and not _mentions_python(shared.dependencies):
            return shared
    return _run(session, unit, folder)


def compile_source(session: Session, host: Pass, output: Path) -> Result:
    """The working folder must be the source root."""
    archs = session.archs if host.language == "hip" else []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(session.jobs) as pool:
        folder = Path(scratch)
        pending = [pool.submit(_run_device, session, host.for_device(arch), folder) for arch in archs]
        results = [_run(session, host, folder), *(future.result() for future in pending)]
        if failed := next((result for result in results if result.status), None):
            return failed
        host_object = results[0].file
        if output == Path(os.devnull):
            pass
        elif RELOCATABLE in host.flags:
            bitcode = {arch: result.file for arch, result in zip(archs, results[1:], strict=True)}
            with staged_file(output) as temporary:
                carry_bitcode(session, host, host_object, bitcode, temporary)
        elif archs and bundle_symbol(host_object):
            code = {
                arch: keep_ir(session, result.file) for arch, result in zip(archs, results[1:], strict=True)
            }
            with staged_file(output) as temporary:
                join(session, host_object, code, temporary)
            write_file(session.device_code_mark, "")
        else:
            with staged_file(output) as temporary:
                shutil.copyfile(host_object, temporary)
    read = dict.fromkeys(os.path.abspath(name) for result in results for name in result.dependencies)
    return Result(0, "".join(result.diagnostics for result in results[:2]), output, list(read))
