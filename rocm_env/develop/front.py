"""Entry point of the compilers under `rocm-env run`. Arguments: SESSION_FILE TORCH_DIR ROLE, then their own.

It hands the compiler front a ported copy of the sources, and turns the names in what comes back into the
user's own.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO

from rocm_env.compiler import main as compiler_front
from rocm_env.compiler.depfiles import read_dependencies, write_dependencies
from rocm_env.compiler.invocation import SEARCH_FLAGS, Invocation, expand_response_files, flatten, parse
from rocm_env.compiler.nvcc_flags import translate
from rocm_env.compiler.session import Session
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import RocmEnvError
from rocm_env.core.files import write_json
from rocm_env.develop.mirror import Mirror, mirror_for

_PLACE = re.compile(r"(?m)(?:^(?!In file included from )|(?<=^In file included from ))([^:\n]+)(?=:\d+:)")
_JOINED = ("-D", "-U", "-I", "-L", "-l")
_ONE_SIDE = ("--cuda-host-only", "--offload-host-only")  # from CMake's probes; the front runs both sides
_DEBUG_FLAG = re.compile(r"-g(?!0$|cc)")


def _call_front(session_file: str, role: str, arguments: list[str]) -> int:
    sys.argv[1:] = [session_file, role, *arguments]
    try:
        compiler_front.main()
    except SystemExit as ended:
        return int(ended.code or 0)
    return 0


@contextlib.contextmanager
def _stderr_into(file: IO[bytes]) -> Iterator[None]:
    saved = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        sys.stderr.flush()
        os.dup2(saved, 2)


def _own_folders(session: Session, invocation: Invocation) -> list[str]:
    foreign = [*session.stored, f"{session.prefix}/include", "/usr/include", "/usr/local/include"]
    return [
        os.path.abspath(value)
        for flag, value in invocation.options
        if flag in SEARCH_FLAGS and not any(Path(value).resolve().is_relative_to(place) for place in foreign)
    ]


def _mirrored_arguments(invocation: Invocation, mirror: Mirror) -> list[str]:
    words: list[str] = []
    for source in invocation.sources:
        words += ["-x", source.language, mirror.copy_of(source.path) or source.path, "-x", "none"]
    for flag, value in invocation.options:
        copy = mirror.copy_of(value) if flag in (*SEARCH_FLAGS, "-include") else None
        if flag not in _ONE_SIDE:
            words += [flag + (copy or value)] if flag in _JOINED else flatten([(flag, copy or value)])
        if copy and flag != "-include":  # for a file that only a macro names
            words += ["-idirafter", value]
    if any(_DEBUG_FLAG.match(flag) for flag, _ in invocation.options):
        name = os.path.relpath(invocation.sources[0].path, mirror.base)
        original = mirror.original_of(name)
        folder = original.removesuffix(f"/{name}") if original.endswith(f"/{name}") else mirror.base
        words.append(f"-fdebug-compilation-dir={folder}")
    named = {"-o": invocation.output, "-MF": invocation.dependency_file, "-MT": invocation.dependency_target}
    words += [word for flag, value in named.items() if value for word in (flag, value)]
    return words + ["-c"] * invocation.compile_only + ["-MD"] * invocation.writes_dependencies


def _report_findings(invocation: Invocation, mirror: Mirror) -> bool:
    """Returns whether one of them stops the compile."""
    findings = [
        each for source in invocation.sources for each in mirror.findings(mirror.copy_of(source.path) or "")
    ]
    for each in findings:
        level = "error" if each["severity"] == "refused" else "warning"
        place = f"{mirror.original_of(each['file'])}:{each['line']}"
        sys.stderr.write(f"{place}: {level}: {each['message']} {each['remedy']}".rstrip() + "\n")
    return any(each["severity"] == "refused" for each in findings)


def _restore_dependencies(invocation: Invocation, mirror: Mirror) -> None:
    path = Path(invocation.dependency_file or Path(invocation.output or "a.o").with_suffix(".d"))
    if invocation.writes_dependencies and path.exists():
        read = [name.replace(f"{mirror.root}/", f"{mirror.base}/", 1) for name in read_dependencies(path)]
        write_dependencies(path.absolute(), invocation.dependency_target or invocation.output, read)


def _run(session_file: str, torch_dir: str, role: str, arguments: list[str]) -> int:
    if role == "rocm-env-pass":
        return _call_front(session_file, role, arguments)
    invocation = parse(role, translate(expand_response_files(arguments))[0])
    sources = [os.path.abspath(each.path) for each in invocation.sources if each.language in ("hip", "c++")]
    if invocation.only_asks or not sources or not all(map(os.path.isfile, sources)):
        return _call_front(session_file, role, arguments)
    session = Session.load(session_file)
    forced = [os.path.abspath(value) for flag, value in invocation.options if flag == "-include"]
    folders = _own_folders(session, invocation)
    mirror = mirror_for(
        sources + forced, folders, Path(torch_dir) if torch_dir else None, Path(session.cache)
    )
    if _report_findings(invocation, mirror):
        return 1
    session = replace(session, source_root=str(mirror.root), file_names=value_digest(sorted(mirror.names)))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as said:
        write_json(Path(scratch, "session.json"), asdict(session))
        with _stderr_into(said):
            status = _call_front(f"{scratch}/session.json", role, _mirrored_arguments(invocation, mirror))
        said.seek(0)
        diagnostics = said.read().decode(errors="replace")

    def own_name(place: re.Match[str]) -> str:
        name = os.path.normpath(place[1])
        return mirror.original_of(name) if name in mirror.names else place[0]

    sys.stderr.write(_PLACE.sub(own_name, diagnostics))
    if not status:
        _restore_dependencies(invocation, mirror)
    return status


def main() -> None:
    session_file, torch_dir, role, *arguments = sys.argv[1:]
    try:
        sys.exit(_run(session_file, torch_dir, role, arguments))
    except (RocmEnvError, OSError) as error:
        sys.exit(f"rocm-env: error: {error}")
