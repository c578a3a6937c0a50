"""How host code registers kernels with the HIP run time, and which ones a DLL registers.

clang writes one call of __hipRegisterFunction for each kernel, with the addresses of the kernel's
handle and name loaded just before it. Its newer offload driver writes a table instead.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator

from rocm_env.binary.machine_code import CALL_OR_JUMP, addresses_loaded_before, references
from rocm_env.binary.pe import Pe

REGISTER_FUNCTION = "__hipRegisterFunction"
TABLE_SECTION = "llvm_offload_entries"

_TABLE_ENTRY = struct.Struct("<QHHIQQQQQ")
_TABLE_KINDS_OF_HIP = (3, 4)  # the number changed in LLVM 21
# On Windows the handle goes in rdx, and the name in r8 and r9.
_LOAD_HANDLE, _LOAD_NAME = rb"\x48\x8d\x15", rb"\x4c\x8d[\x05\x0d]"


def kernels_in_table(table: bytes) -> Iterator[tuple[int, int, int]]:
    """The position of each kernel's entry, and its pointers to the handle and the name."""
    for position in range(0, len(table) - _TABLE_ENTRY.size + 1, _TABLE_ENTRY.size):
        _, _, kind, _, handle, name, size, _, _ = _TABLE_ENTRY.unpack_from(table, position)
        if kind in _TABLE_KINDS_OF_HIP and size == 0:  # a variable has a size
            yield position, handle, name


def kernels_of_dll(dll: Pe) -> Iterator[tuple[int, str]]:
    """The address of each kernel's handle, and its symbol."""
    slots = {each.slot for each in dll.imports() if each.name == REGISTER_FUNCTION}
    code = [section for section in dll.sections if section.is_code]
    # A linker puts its jumps to imported functions among the other code.
    jumps = {each.address + at for each in code for at in references(dll.data, each, rb"\xff\x25", slots)}
    for section in code:
        for opcode, targets in ((CALL_OR_JUMP, jumps), (rb"\xff\x15", slots)):
            for call in references(dll.data, section, opcode, targets):
                handle, name = (
                    next(addresses_loaded_before(dll.data, section, call, load), 0)
                    for load in (_LOAD_HANDLE, _LOAD_NAME)
                )
                yield handle, dll.constant_string(name)
    for table in dll.contents(TABLE_SECTION) if slots else ():
        for _, handle, name in kernels_in_table(table):
            yield handle - dll.base, dll.constant_string(name - dll.base)
