"""Runs one pass. A device pass gives the optimised IR together with the code object generated from it."""

from __future__ import annotations

import logging
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocm_env.compiler.codegen import Outcome, generate_code
from rocm_env.compiler.depfiles import dependency_flags, read_dependencies, write_dependencies
from rocm_env.compiler.precompiled import precompiled_header
from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot
from rocm_env.compiler.units import Pass

# With or without a precompiled header, these are the file's own errors.
_OWN_ERROR = re.compile(
    r"error: (use of undeclared|unknown type|no member|no matching|expected|.* file not found)"
)

log = logging.getLogger(__name__)


def _front_end(
    session: Session, unit: Pass, form: Sequence[str], output: Path, dependencies: Path
) -> Outcome:
    files: list[str | Path] = [*form, "-c", unit.source, "-o", output, *dependency_flags(dependencies)]
    if session.precompile and (header := precompiled_header(session, unit)):
        flags = replace(unit, macros=header.macros).all_flags(session)
        done = run_in_slot(session, [session.clang, *flags, *files, *header.flags])
        if not done.returncode or _OWN_ERROR.search(done.stderr):
            return done
        log.warning("rocm-env: %s failed with a precompiled header; compiling it plainly", unit.source)
    return run_in_slot(session, [session.clang, *unit.all_flags(session), *files])


def _device_pass(session: Session, unit: Pass, ir: Path, output: Path, dependencies: Path) -> Outcome:
    parsed = _front_end(session, unit, ["-emit-llvm"], ir, dependencies)
    if parsed.returncode:
        return parsed
    done = generate_code(session, unit, ir, output)
    done.stderr = parsed.stderr + done.stderr
    return done


def run_pass(session: Session, unit: Pass, output: Path, dependencies: Path) -> tuple[int, str]:
    """Returns the exit status and the diagnostics. The working folder must be the source root."""
    with tempfile.TemporaryDirectory() as scratch:
        ir, all_dependencies = Path(scratch, "pass.bc"), Path(scratch, "all.d")
        if unit.arch:
            done = _device_pass(session, unit, ir, output, all_dependencies)
        else:
            done = _front_end(session, unit, [], output, all_dependencies)
        if not done.returncode:
            # The store's files are in the key already, by their digests.
            cached = (f"{session.cache}/store/", f"{session.cache}/pch/")
            read = [unit.source] if unit.language == "assembler" else read_dependencies(all_dependencies)
            write_dependencies(
                dependencies, str(output), [name for name in read if not name.startswith(cached)]
            )
    return done.returncode, done.stderr
