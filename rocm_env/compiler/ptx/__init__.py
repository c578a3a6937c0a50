"""Translates inline PTX in a device pass's optimised IR.

By then macros and templates have made each statement's text, and unused code is gone. Each distinct
statement becomes a C++ function over `library/`, which is linked in where the statement stood.
"""

from __future__ import annotations

from pathlib import Path

from rocm_env.compiler.codegen import Outcome
from rocm_env.compiler.optimiser import optimise
from rocm_env.compiler.session import Session
from rocm_env.compiler.units import Pass


def optimise_and_translate(session: Session, unit: Pass, raw: Path, output: Path) -> Outcome:
    """Both files are text. A module with no assembly costs two searches."""
    # Sums that were packed into vectors could not be followed from one mma to the next.
    done = optimise(session, unit, raw, output, ["-fno-slp-vectorize"] * (b"mma.sync" in raw.read_bytes()))
    if done.returncode or " asm " not in (module := output.read_text(encoding="latin-1")):
        return done
    from rocm_env.compiler.ptx.translation import translate

    return translate(session, unit, module, output)
