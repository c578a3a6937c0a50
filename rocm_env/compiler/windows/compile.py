"""Compiles one source for Windows, plainly: with no precompiled header and no cache."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

from rocm_env.compiler.compile import Result
from rocm_env.compiler.depfiles import read_dependencies
from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot
from rocm_env.compiler.units import Pass
from rocm_env.compiler.windows.commands import compile_command
from rocm_env.core.files import write_file
from rocm_env.core.response_files import within_limit

RESPONSE_QUOTING = "--rsp-quoting=windows"


def compile_for_windows(session: Session, unit: Pass, output: Path) -> Result:
    """The working folder must be the source root."""
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "source.d")
        command = [*compile_command(session, unit, output), "-MMD", "-MF", str(listing), "-MT", "output"]
        with within_limit(command, RESPONSE_QUOTING) as short:
            done = run_in_slot(session, short)
        read = read_dependencies(listing) if listing.exists() else []
    if not done.returncode and unit.language == "hip" and b".hip_fatbin" in output.read_bytes():
        write_file(session.device_code_mark, "")
    # With Windows' line ends, each continuation reads as a file named by a backslash.
    files = [os.path.abspath(name) for name in read if name != "\\"]
    return Result(done.returncode, done.stderr, output, files)
