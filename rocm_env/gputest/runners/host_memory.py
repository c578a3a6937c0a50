"""Finds the atomics that a GPU cannot do on host memory: PCIe has only add, swap and compare-and-swap."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from rocm_env.binary.elf import Elf
from rocm_env.binary.offload_bundle import SECTION, plain_entries
from rocm_env.core.errors import GpuTestError
from rocm_env.core.process import Command, capture
from rocm_env.sdk import Sdk

_ATOMIC = re.compile(r"\b(?:global|flat|buffer)_atomic_\w+")
_OVER_PCIE = re.compile(r"\w+_atomic_(add|swap|cmpswap)(_x2|_[ub]32|_[ub]64)?")


def atomics_beyond_pcie(libraries: Iterable[Path], sdk: Sdk) -> list[str]:
    found: set[str] = set()
    with tempfile.TemporaryDirectory() as scratch:
        code_object = Path(scratch, "code")
        for library in libraries:
            for entry in plain_entries(Elf(library.read_bytes()).section(SECTION)):
                code_object.write_bytes(entry.code)
                command: Command = [sdk.clang.with_name("llvm-objdump"), "--disassemble", code_object]
                found.update(_ATOMIC.findall(capture(command, error=GpuTestError)))
    return sorted(name for name in found if not _OVER_PCIE.fullmatch(name))
