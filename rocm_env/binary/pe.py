"""Reads the sections, imports and exports of a Windows DLL for x86-64.

The test step uses it too, and has the standard library only.
"""

from __future__ import annotations

import itertools
import mmap
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

SUFFIXES = (".pyd", ".dll")

_SIGNATURE = b"PE\0\0\x64\x86"
_HEADER = struct.Struct("<6xH12xH26xQ76xI")  # sections, optional header's size, image base, directories
_SECTION = struct.Struct("<8sIIII12xI")
_EXPORTS, _IMPORTS, _DELAYED_IMPORTS = 0, 1, 13
_EXECUTABLE, _WRITABLE = 0x2000_0000, 0x8000_0000
_BY_ORDINAL = 1 << 63
_MAX_NAME_BYTES = 1 << 16
_MAX_NAMES = 1 << 18


class DamagedError(ValueError):
    """The file is not what its own headers say."""


class Section(NamedTuple):
    name: str
    address: int  # from the image's base, as are all addresses here
    offset: int
    size: int
    flags: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _EXECUTABLE)


class Import(NamedTuple):
    library: str  # in lower case, as Windows compares them
    name: str  # empty for one by ordinal
    slot: int  # where the loader writes its address


def is_pe(data: bytes | mmap.mmap) -> bool:
    start = int.from_bytes(data[60:64], "little")
    return data[:2] == b"MZ" and data[start : start + len(_SIGNATURE)] == _SIGNATURE


class Pe:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        self.data = data
        start = int.from_bytes(data[60:64], "little")
        count, optional_size, self.base, self._directory_count = self._unpack(_HEADER.format, start)
        self._directories = start + _HEADER.size
        self.sections = []
        for number in range(count):
            place = start + 24 + optional_size + number * _SECTION.size
            name, size, address, stored, offset, flags = self._unpack(_SECTION.format, place)
            section = Section(
                name.rstrip(b"\0").decode(errors="replace"), address, offset, min(size, stored), flags
            )
            if offset + section.size > len(data):
                raise DamagedError(f"its section {section.name} ends past the end of the file")
            self.sections.append(section)

    def _unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        try:
            return struct.unpack_from(layout, self.data, offset)
        except struct.error:
            raise DamagedError("its headers are cut short") from None

    def _section_at(self, address: int) -> Section | None:
        return next((each for each in self.sections if 0 <= address - each.address < each.size), None)

    def _offset(self, address: int) -> int:
        if section := self._section_at(address):
            return section.offset + address - section.address
        raise DamagedError(f"its tables point at {address:#x}, which is in no section")

    def _string(self, address: int) -> str:
        start = self._offset(address)
        end = self.data.find(b"\0", start, start + _MAX_NAME_BYTES)
        return self.data[start:end].decode(errors="replace") if end >= 0 else ""

    def _rows(self, layout: str, address: int) -> Iterator[tuple[Any, ...]]:
        """A table that ends with a row of zeros."""
        for offset in itertools.count(self._offset(address), struct.calcsize(layout)) if address else ():
            if not any(row := self._unpack(layout, offset)):
                return
            yield row

    def _directory(self, number: int) -> int:
        return self._unpack("<I", self._directories + 8 * number)[0] if number < self._directory_count else 0

    def contents(self, name: str) -> list[bytes]:
        """Of the sections of that name, of which a linker keeps eight letters."""
        named = (section for section in self.sections if section.name == name[:8])
        return [self.data[section.offset : section.offset + section.size] for section in named]

    def constant_string(self, address: int) -> str:
        """The text at an address in read-only data; empty for any other address."""
        section = self._section_at(address)
        return self._string(address) if section and not section.flags & (_EXECUTABLE | _WRITABLE) else ""

    def imports(self) -> list[Import]:
        direct = self._rows("<I8xII", self._directory(_IMPORTS))
        delayed = self._rows("<4xI4xII12x", self._directory(_DELAYED_IMPORTS))
        tables = itertools.chain(((name, slots, names or slots) for names, name, slots in direct), delayed)
        entries = (
            Import(
                self._string(library).lower(),
                "" if entry & _BY_ORDINAL else self._string(entry + 2),
                slots + 8 * number,
            )
            for library, slots, names in tables
            for number, (entry,) in enumerate(self._rows("<Q", names))
        )
        found = list(itertools.islice(entries, _MAX_NAMES))
        if len(found) == _MAX_NAMES:
            raise DamagedError("its table of imports has no end")
        return found

    def exports(self) -> tuple[str, set[str]]:
        """The name that it was linked under, and what it offers by name."""
        if not (address := self._directory(_EXPORTS)):
            return "", set()
        name, count, names = self._unpack("<12xI8xI4xI", self._offset(address))
        if count > _MAX_NAMES:
            raise DamagedError(f"it claims {count} exports")
        addresses = self._unpack(f"<{count}I", self._offset(names)) if count else ()
        return self._string(name).lower(), set(map(self._string, addresses))
