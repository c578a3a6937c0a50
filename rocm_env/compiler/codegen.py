"""Generates a code object from optimised IR, and keeps with it the IR that the simulator runs."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.compiler.slots import run_in_slot
from rocm_env.compiler.units import Pass

Outcome = subprocess.CompletedProcess[str]

_LENGTH_BYTES = 8
_CODE_GENERATION = re.compile(r"-O.*|-mcode-object-version=.*|-m(no-)?(wavefrontsize64|cumode|tgsplit)")


def split_device_result(result: bytes) -> tuple[bytes, bytes]:
    """The IR and the code object."""
    end = _LENGTH_BYTES + int.from_bytes(result[:_LENGTH_BYTES], "little")
    return result[_LENGTH_BYTES:end], result[end:]


def generate_code(session: Session, unit: Pass, ir: Path, output: Path) -> Outcome:
    flags = [flag for flag in unit.flags if _CODE_GENERATION.fullmatch(flag)]
    flags += [
        word for pair in zip(unit.flags, unit.flags[1:], strict=False) if pair[0] == "-mllvm" for word in pair
    ]
    relocatable, code_object = ir.with_suffix(".o"), ir.with_suffix(".hsaco")
    target = ["--no-default-config", "--target=amdgcn-amd-amdhsa", f"-mcpu={unit.arch}", "-nogpulib", "-fPIC"]
    unchanged = ["-Xclang", "-disable-llvm-passes"]  # the simulator runs this very IR
    done = run_in_slot(session, [session.clang, *target, *flags, *unchanged, "-c", ir, "-o", relocatable])
    if not done.returncode:
        link = [session.tool("ld.lld"), "-m", "elf64_amdgpu", "--no-undefined", "-shared"]
        done = subprocess.run(
            [*link, relocatable, "-o", code_object], capture_output=True, text=True, check=False
        )
    if not done.returncode:
        bitcode = ir.read_bytes()
        output.write_bytes(
            len(bitcode).to_bytes(_LENGTH_BYTES, "little") + bitcode + code_object.read_bytes()
        )
    return done
