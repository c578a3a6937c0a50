"""Joins a host pass's object with the code objects of its device passes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from rocm_env.binary.offload_bundle import ALIGNMENT, write_bundle
from rocm_env.compiler.session import Session
from rocm_env.core.errors import BuildError
from rocm_env.core.process import capture


def bundle_symbol(host_object: Path) -> str:
    """The symbol at which the host code expects its bundle; empty if it registers no kernel or variable."""
    content = host_object.read_bytes()
    if found := re.search(rb"__hip_fatbin_[0-9a-f]{8,}(?=\0)", content):
        return found[0].decode()
    if b"__hip_fatbin\0" in content:
        raise BuildError("This clang cannot compile host and device code apart.", "Use ROCm 6.2 or later.")
    return ""


def join(session: Session, host_object: Path, code_objects: Mapping[str, bytes], output: Path) -> None:
    symbol, folder = bundle_symbol(host_object), host_object.parent
    (folder / "bundle").write_bytes(write_bundle(code_objects))
    assembly = (
        f'.section .hip_fatbin,"a",@progbits\n.balign {ALIGNMENT}\n.globl {symbol}\n.hidden {symbol}\n'
        f'{symbol}:\n.incbin "bundle"\n.byte 0\n.section .note.GNU-stack,"",@progbits\n'
    )
    assemble = [session.clang, "--no-default-config", "-c", "-x", "assembler", "-", "-o", "bundle.o"]
    capture(assemble, error=BuildError, cwd=folder, stdin=assembly)
    capture([session.tool("ld.lld"), "-r", host_object, folder / "bundle.o", "-o", output], error=BuildError)
