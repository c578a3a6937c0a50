"""Finds the kernels that a library's host code registers with the HIP run time, in stripped ones too."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rocm_env.audit.elf import Elf
from rocm_env.binary.kernel_registration import (
    REGISTER_FUNCTION,
    TABLE_SECTION,
    kernels_in_table,
    kernels_of_dll,
)
from rocm_env.binary.machine_code import CALL_OR_JUMP, addresses_loaded_before, references
from rocm_env.binary.pe import Pe

_CALL_OR_JUMP_THROUGH_SLOT = rb"\xff[\x15\x25]"
_LOAD_ADDRESS = rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d]"
_STUB_PREFIX_BYTES = (0, 1, 4, 5)  # a PLT stub may start with endbr64, a bnd prefix or both
_NAME = re.compile(r"[A-Za-z_$][\w$.]*")
_TABLE_NAME_OFFSET = 24


def registered_kernels(binary: Elf | Pe) -> set[str]:
    if isinstance(binary, Pe):
        return {name for _, name in kernels_of_dll(binary) if _NAME.fullmatch(name)}
    indices = {index for index, symbol in enumerate(binary.symbols()) if symbol.name == REGISTER_FUNCTION}
    if not indices:
        return set()
    slots = {address for address, symbol, _ in binary.relocations() if symbol in indices}
    called = _from_calls(binary, slots) if binary.machine == "EM_X86_64" else ()
    return {*called, *_from_table(binary)} - {""}


def _from_calls(elf: Elf, slots: set[int]) -> Iterator[str]:
    code = [section for section in elf.sections if section.is_code]
    linkage_tables = [section for section in code if section.name.startswith(".plt")]
    stubs = {
        section.address + position - prefix
        for section in linkage_tables
        for position in references(elf.data, section, _CALL_OR_JUMP_THROUGH_SLOT, slots)
        for prefix in _STUB_PREFIX_BYTES
    }
    for section in (section for section in code if section not in linkage_tables):
        for opcode, targets in ((CALL_OR_JUMP, stubs), (_CALL_OR_JUMP_THROUGH_SLOT, slots)):
            for position in references(elf.data, section, opcode, targets):
                loaded = addresses_loaded_before(elf.data, section, position, _LOAD_ADDRESS)
                yield next(filter(_NAME.fullmatch, map(elf.constant_string, loaded)), "")


def _from_table(elf: Elf) -> Iterator[str]:
    for section in elf.named(TABLE_SECTION):
        pointers = {address: addend for address, _, addend in elf.relocations()}
        for position, _, name in kernels_in_table(elf.content(section)):
            yield elf.constant_string(pointers.get(section.address + position + _TABLE_NAME_OFFSET, name))
