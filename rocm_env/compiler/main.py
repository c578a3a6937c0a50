"""Entry point of the front. Arguments: SESSION_FILE ROLE, then the compiler's own."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rocm_env.compiler.caching import PASS_VARIABLE
from rocm_env.compiler.compile import compile_source
from rocm_env.compiler.depfiles import write_dependencies
from rocm_env.compiler.failures import record_failure
from rocm_env.compiler.invocation import Invocation, Source, expand_response_files, flatten, parse
from rocm_env.compiler.link import link_command
from rocm_env.compiler.nvcc_flags import translate
from rocm_env.compiler.passes import run_pass
from rocm_env.compiler.session import Session
from rocm_env.compiler.units import Pass, host_pass
from rocm_env.compiler.windows import commands as windows_commands
from rocm_env.compiler.windows.compile import RESPONSE_QUOTING, compile_for_windows
from rocm_env.compiler.windows.msvc_flags import translate_msvc
from rocm_env.core.errors import RocmEnvError
from rocm_env.core.response_files import read_response_file, within_limit

NVCC_VERSION = "12.8"
# Build scripts read the version from the last lines, in this form.
_NVCC_BANNER = (
    f"nvcc: rocm-env's front for HIP\nCuda compilation tools, release {NVCC_VERSION}, V{NVCC_VERSION}.0\n"
)


def _run_pass(session: Session, arguments: list[str]) -> int:
    if "-E" in arguments:
        return 1  # ccache wants to preprocess; refused, it runs the pass uncached
    job = json.loads(Path(os.environ[PASS_VARIABLE]).read_bytes())
    unit = Pass(**{**job["pass"], "search": [tuple(option) for option in job["pass"]["search"]]})
    status, diagnostics = run_pass(session, unit, Path(job["output"]), Path(job["dependencies"]))
    sys.stderr.write(diagnostics)
    return status


def _compile(session: Session, invocation: Invocation, source: Source, output: str) -> int:
    unit, folder, target = host_pass(session, source, invocation.options), Path.cwd(), Path(output).absolute()
    os.chdir(session.source_root)
    try:
        result = (compile_for_windows if session.windows else compile_source)(session, unit, target)
    finally:
        os.chdir(folder)
    sys.stderr.write(result.diagnostics)
    if result.status:
        record_failure(session, unit.source, result.diagnostics)
    elif invocation.writes_dependencies:
        path = Path(invocation.dependency_file) if invocation.dependency_file else target.with_suffix(".d")
        write_dependencies(path.absolute(), invocation.dependency_target or output, result.dependencies)
    return result.status


def _link(session: Session, role: str, invocation: Invocation) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        objects = [f"{scratch}/{number}.o" for number in range(len(invocation.sources))]
        for source, output in zip(invocation.sources, objects, strict=True):
            if status := _compile(session, invocation, source, output):
                return status
        if session.windows:
            arguments = windows_commands.linker_arguments(
                role, objects, invocation.options, invocation.output
            )
            return _link_for_windows(session, arguments)
        command = link_command(session, role, objects, invocation.options)
        return _run_linker(session, [*command, "-o", invocation.output or "a.out"])


def _link_for_windows(session: Session, arguments: list[str]) -> int:
    with within_limit(windows_commands.link_command(session, arguments), RESPONSE_QUOTING) as command:
        return _run_linker(session, command)


def _run_linker(session: Session, command: list[str]) -> int:
    done = subprocess.run(command, stderr=subprocess.PIPE, check=False)
    sys.stderr.buffer.write(done.stderr)
    if done.returncode:
        record_failure(session, "", done.stderr.decode(errors="replace"))
    return done.returncode


def _answer(session: Session, role: str, invocation: Invocation) -> int:
    """Version queries, preprocessing and the like go to clang as they are."""
    flags = session.compile_flags if session.windows else session.link_flags
    command = link_command(session, role, [], [])[:2] + flags + flatten(invocation.options)
    command += [f"-isystem{folder}" for folder in (*session.header_folders, session.builtin_folders[-1])]
    for source in invocation.sources:
        if source.language == "hip":
            command += [flag for flag in session.compile_flags if flag.startswith(("--rocm", "--hip"))]
            command += [
                "--offload-host-only",
                f"--offload-arch={session.archs[0]}",
                "-include",
                session.prelude,
            ]
        command += ["-x", source.language, source.path]
    return subprocess.call([*command, *(["-o", invocation.output] if invocation.output else [])])


def _run(session: Session, role: str, arguments: list[str]) -> int:
    if role == "rocm-env-pass":
        return _run_pass(session, arguments)
    if role == "nvcc" and {"-V", "--version"} & set(arguments):
        sys.stdout.write(_NVCC_BANNER)
        return 0
    if session.windows:
        arguments = expand_response_files(arguments, read_response_file)
        if role == "link":
            return _link_for_windows(session, arguments)
        arguments = translate_msvc(role, arguments)
    translated, notes = translate(expand_response_files(arguments))
    sys.stderr.writelines(f"rocm-env: {note}\n" for note in notes)
    invocation = parse(role, translated)
    if invocation.only_asks or not (invocation.sources or invocation.has_objects):
        return _answer(session, role, invocation)
    if not invocation.compile_only:
        return _link(session, role, invocation)
    suffix = ".obj" if session.windows else ".o"
    for source in invocation.sources:
        if status := _compile(
            session, invocation, source, invocation.output or Path(source.path).stem + suffix
        ):
            return status
    return 0


def main() -> None:
    logging.basicConfig(format="%(message)s")
    session = Session.load(sys.argv[1])
    try:
        sys.exit(_run(session, sys.argv[2], sys.argv[3:]))
    except (RocmEnvError, OSError) as error:
        sys.stderr.write(f"rocm-env: error: {error}\n")
        record_failure(session, "", f"error: {error}")
        sys.exit(1)
