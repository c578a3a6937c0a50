"""Runs clang's optimiser on device IR."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from rocm_env.compiler.codegen import Outcome
from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot
from rocm_env.compiler.units import Pass

# The other flags that bear on optimisation have become attributes in the IR.
_OPTIMISATION = re.compile(r"-O.*|-f(no-)?(unroll-loops|(tree-)?(slp-)?vectorize)|-mcode-object-version=.*")
UNOPTIMISED = ("-Xclang", "-disable-llvm-passes")
_TARGET = ["--no-default-config", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-fPIC", "-w"]
_ONLY_KERNELS_ARE_CALLED = ["-mllvm", "-amdgpu-internalize-symbols"]
# clang 23 would unroll loops of unknown length, which can double a kernel's size. A pragma still unrolls.
_NO_RUNTIME_UNROLLING = ["-mllvm", "-unroll-runtime=false"]


def optimise(session: Session, unit: Pass, ir: Path, output: Path, extra: Sequence[str] = ()) -> Outcome:
    """`output` is text if its name ends in .ll, and bitcode otherwise."""
    flags = [flag for flag in unit.flags if _OPTIMISATION.fullmatch(flag)]
    flags += [
        word for pair in zip(unit.flags, unit.flags[1:], strict=False) if pair[0] == "-mllvm" for word in pair
    ]
    form = ["-emit-llvm", "-S" if output.suffix == ".ll" else "-c"]
    target = [*_TARGET, f"-mcpu={unit.arch}", *_ONLY_KERNELS_ARE_CALLED, *_NO_RUNTIME_UNROLLING]
    return run_in_slot(session, [session.clang, *target, *flags, *extra, *form, ir, "-o", output])
