"""Drops a host pass's unreachable functions before the optimiser sees them, rather than after.

pybind11 leaves over 2,000 of them in each file that includes it. They refer to each other, so clang
optimises them all before it finds that nothing else does.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot
from rocm_env.compiler.units import Pass

UNOPTIMISED_IR = ["-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists"]

# Some flags, such as -ffp-contract, mean less when the input is IR. These mean the same.
_SAFE_FLAG = re.compile(
    r"-O[123]|-fPIC|-std=.*|-W(?![pal],).*|-w|-pthread|-fvisibility.*|-fwrapv|-Xclang|-no-enable-noundef-analysis"
    r"|-fno-(strict-(aliasing|overflow|return)|merge-constants|gpu-rdc)"
)


def can_drop_early(session: Session, unit: Pass) -> bool:
    return (
        session.precompile
        and unit.language in ("hip", "c++")
        and any(flag.startswith("-O") for flag in unit.flags)
        and all(map(_SAFE_FLAG.fullmatch, unit.flags))
        and os.path.exists(session.tool("opt"))
    )


def compile_used_code(session: Session, unit: Pass, ir: Path, output: Path) -> bool:
    """Returns whether it worked. What it would say of IR names no line of the source, and is left out."""
    used = ir.with_name("used.bc")
    drop: list[str | Path] = [session.tool("opt"), "-passes=globaldce", "-disable-verify", ir, "-o", used]
    finish: list[str | Path] = [session.clang, *session.compile_flags, *unit.flags, "-c", used, "-o", output]
    return not any(run_in_slot(session, command).returncode for command in (drop, finish))
