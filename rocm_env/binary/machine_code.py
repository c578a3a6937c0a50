"""Finds the x86-64 instructions that refer to an address, without disassembling."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator
from typing import Protocol

CALL_OR_JUMP = rb"[\xe8\xe9]"
_LOAD_ADDRESS_BYTES = 7
_ARGUMENT_SETUP_BYTES = 96
_WINDOW = 1 << 16

Bytes = bytes | mmap.mmap


class Code(Protocol):
    """A section of an ELF file or of a DLL."""

    @property
    def address(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def size(self) -> int: ...


def references(data: Bytes, section: Code, opcode: bytes, targets: set[int]) -> Iterator[int]:
    """The positions of the instructions whose 32-bit displacement leads to one of `targets`."""
    for start in range(0, section.size if targets else 0, _WINDOW):
        # Within a window the upper half of such a displacement has few values, which a pattern can seek.
        distances = {target - section.address - start for target in targets}
        halves = {((distance >> 16) - below) & 0xFFFF for distance in distances for below in (0, 1, 2)}
        upper = b"|".join(re.escape(half.to_bytes(2, "little")) for half in sorted(halves))
        window = data[section.offset + start : section.offset + min(start + _WINDOW + 6, section.size)]
        for found in re.finditer(opcode + b"(?=(..(?:" + upper + b")))", window, re.DOTALL):
            if found.end(1) + int.from_bytes(found[1], "little", signed=True) in distances:
                yield start + found.start()


def addresses_loaded_before(data: Bytes, section: Code, call: int, opcode: bytes) -> Iterator[int]:
    """What the `lea` instructions of that opcode load as a call's arguments, the last one first."""
    start = max(0, call - _ARGUMENT_SETUP_BYTES)
    setup = data[section.offset + start : section.offset + call]
    for load in reversed(list(re.finditer(b"(?=" + opcode + b"(....))", setup, re.DOTALL))):
        following = section.address + start + load.start() + _LOAD_ADDRESS_BYTES
        yield following + int.from_bytes(load[1], "little", signed=True)
