"""Finds the kernels that a library's host code registers with the HIP run time, in stripped ones too.

clang writes one call of __hipRegisterFunction for each kernel, with the address of the kernel's name
loaded just before it. Its newer offload driver writes a table instead.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator

from rocm_env.audit.elf import Elf, Section

REGISTER_FUNCTION = "__hipRegisterFunction"

_CALL_OR_JUMP = rb"[\xe8\xe9]"
_CALL_OR_JUMP_THROUGH_SLOT = rb"\xff[\x15\x25]"
_LOAD_ADDRESS = re.compile(rb"(?=[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....))", re.DOTALL)
_LOAD_ADDRESS_BYTES = 7
_ARGUMENT_SETUP_BYTES = 96
_STUB_PREFIX_BYTES = (0, 1, 4, 5)  # a PLT stub may start with endbr64, a bnd prefix or both
_WINDOW = 1 << 16
_NAME = re.compile(r"[A-Za-z_$][\w$.]*")
_TABLE_ENTRY = struct.Struct("<QHHIQQQQQ")
_TABLE_NAME_OFFSET = 24
_TABLE_KINDS_OF_HIP = (3, 4)  # the number changed in LLVM 21


def registered_kernels(elf: Elf) -> set[str]:
    indices = {index for index, symbol in enumerate(elf.symbols()) if symbol.name == REGISTER_FUNCTION}
    if not indices:
        return set()
    slots = {address for address, symbol, _ in elf.relocations() if symbol in indices}
    called = _from_calls(elf, slots) if elf.machine == "EM_X86_64" else ()
    return {*called, *_from_table(elf)} - {""}


def _from_calls(elf: Elf, slots: set[int]) -> Iterator[str]:
    code = [section for section in elf.sections if section.is_code]
    linkage_tables = [section for section in code if section.name.startswith(".plt")]
    stubs = {
        section.address + position - prefix
        for section in linkage_tables
        for position in _references(elf, section, _CALL_OR_JUMP_THROUGH_SLOT, slots)
        for prefix in _STUB_PREFIX_BYTES
    }
    for section in (section for section in code if section not in linkage_tables):
        for opcode, targets in ((_CALL_OR_JUMP, stubs), (_CALL_OR_JUMP_THROUGH_SLOT, slots)):
            for position in _references(elf, section, opcode, targets):
                yield _name_loaded_before(elf, section, position)


def _references(elf: Elf, section: Section, opcode: bytes, targets: set[int]) -> Iterator[int]:
    """The positions of the instructions whose 32-bit displacement leads to one of `targets`."""
    for start in range(0, section.size if targets else 0, _WINDOW):
        # Within a window the upper half of such a displacement has few values, which a pattern can seek.
        distances = {target - section.address - start for target in targets}
        halves = {((distance >> 16) - below) & 0xFFFF for distance in distances for below in (0, 1, 2)}
        upper = b"|".join(re.escape(half.to_bytes(2, "little")) for half in sorted(halves))
        window = elf.data[section.offset + start : section.offset + min(start + _WINDOW + 6, section.size)]
        for found in re.finditer(opcode + b"(?=(..(?:" + upper + b")))", window, re.DOTALL):
            if found.end(1) + int.from_bytes(found[1], "little", signed=True) in distances:
                yield start + found.start()


def _name_loaded_before(elf: Elf, section: Section, call: int) -> str:
    start = max(0, call - _ARGUMENT_SETUP_BYTES)
    setup = elf.data[section.offset + start : section.offset + call]
    for load in reversed(list(_LOAD_ADDRESS.finditer(setup))):
        following = section.address + start + load.start() + _LOAD_ADDRESS_BYTES
        name = elf.constant_string(following + int.from_bytes(load[1], "little", signed=True))
        if _NAME.fullmatch(name):
            return name
    return ""


def _from_table(elf: Elf) -> Iterator[str]:
    for section in elf.named("llvm_offload_entries"):
        pointers = {address: addend for address, _, addend in elf.relocations()}
        content = elf.content(section)
        for position in range(0, len(content) - _TABLE_ENTRY.size + 1, _TABLE_ENTRY.size):
            _, _, kind, _, _, name, size, _, _ = _TABLE_ENTRY.unpack_from(content, position)
            if kind in _TABLE_KINDS_OF_HIP and size == 0:  # a variable has a size
                yield elf.constant_string(pointers.get(section.address + position + _TABLE_NAME_OFFSET, name))
