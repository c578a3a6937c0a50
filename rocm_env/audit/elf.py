"""The parts of an ELF file that the audit looks at.

pyelftools reads the structure. Symbol and relocation tables are unpacked in bulk instead: torch's have
some 100,000 entries, which take it many seconds.
"""

from __future__ import annotations

import io
import mmap
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from rocm_env.audit.verdict import MalformedError

Bytes = bytes | mmap.mmap

MAGIC = b"\x7fELF"
_SYMBOL = struct.Struct("<IBBHQQ")
_RELOCATION = struct.Struct("<QIIq")
_WRITABLE, _ALLOCATED, _EXECUTABLE = 1, 2, 4
_LOCAL, _WEAK = 0, 2
_MAX_NAME_BYTES = 1 << 20
_MAX_VERSIONS = 4096


class Section(NamedTuple):
    name: str
    type: str
    address: int
    offset: int
    size: int
    flags: int
    link: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _EXECUTABLE)

    @property
    def is_constant(self) -> bool:
        return self.flags & (_WRITABLE | _ALLOCATED | _EXECUTABLE) == _ALLOCATED


class Symbol(NamedTuple):
    name: str
    defined: bool
    binding: int


@dataclass
class Linkage:
    """What a binary asks of the dynamic loader, and what it offers."""

    soname: str = ""
    needed: list[str] = field(default_factory=list)
    rpaths: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)  # without the weak ones, which may stay undefined
    exports: set[str] = field(default_factory=set)
    needed_versions: dict[str, set[str]] = field(default_factory=dict)
    defined_versions: set[str] = field(default_factory=set)
    imports_by_library: dict[str, set[str]] = field(default_factory=dict)  # only a DLL says that


def is_loadable(data: Bytes) -> bool:
    """A 64-bit little-endian program or shared library, as opposed to an object file or anything else."""
    return data[:6] == MAGIC + b"\x02\x01" and data[16:18] in (b"\x02\x00", b"\x03\x00")


@contextmanager
def mapped(path: Path) -> Iterator[Bytes]:
    if path.stat().st_size == 0:
        yield b""
        return
    with path.open("rb") as handle, mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except Exception as cause:  # on a damaged file pyelftools raises nearly any type
        raise MalformedError(f"its ELF structure is damaged ({cause})") from None


class Elf:
    def __init__(self, data: Bytes) -> None:
        self.data = data
        with _parsing():
            parser: Any = ELFFile
            elf = parser(io.BytesIO(data) if isinstance(data, bytes) else data)
            self.machine = str(elf["e_machine"])
            self._parsed = list(elf.iter_sections())
        fields = ("sh_addr", "sh_offset", "sh_size", "sh_flags", "sh_link")
        self.sections = [
            Section(each.name, str(each["sh_type"]), *(each[name] for name in fields))
            for each in self._parsed
        ]
        if not self.sections:
            raise MalformedError("it has no section table")
        for section in self.sections:
            if section.type != "SHT_NOBITS" and section.offset + section.size > len(data):
                raise MalformedError(f"its section {section.name} ends past the end of the file")

    def named(self, *names: str) -> list[Section]:
        return [each for each in self.sections if each.name in names and each.type != "SHT_NOBITS"]

    def content(self, section: Section) -> bytes:
        return self.data[section.offset : section.offset + section.size]

    def contents(self, name: str) -> list[bytes]:
        return list(map(self.content, self.named(name)))

    def string_at(self, section: Section, position: int) -> str:
        start, limit = section.offset + position, section.offset + section.size
        end = self.data.find(b"\0", start, min(limit, start + _MAX_NAME_BYTES)) if start < limit else -1
        return self.data[start:end].decode(errors="replace") if end >= 0 else ""

    def constant_string(self, address: int) -> str:
        """The text at an address in read-only data; empty for any other address."""
        for section in self.sections:
            if section.is_constant and 0 <= address - section.address < section.size:
                return self.string_at(section, address - section.address)
        return ""

    def _entries(self, section: Section, layout: struct.Struct) -> Iterator[tuple[Any, ...]]:
        if section.size % layout.size or section.link >= len(self.sections):
            raise MalformedError(f"its table {section.name} is damaged")
        return layout.iter_unpack(self.content(section))

    def symbols(self, table: str = "SHT_DYNSYM") -> list[Symbol]:
        return [
            Symbol(self.string_at(self.sections[section.link], name), index != 0, info >> 4)
            for section in self.sections
            if section.type == table
            for name, info, _, index, _, _ in self._entries(section, _SYMBOL)
        ]

    def relocations(self) -> Iterator[tuple[int, int, int]]:
        """The address, the dynamic symbol's index and the addend of each one that the loader applies."""
        for section in self.sections:
            if section.type == "SHT_RELA" and section.flags & _ALLOCATED:
                for address, _, symbol, addend in self._entries(section, _RELOCATION):
                    yield address, symbol, addend

    def linkage(self) -> Linkage:
        symbols = [symbol for symbol in self.symbols() if symbol.name and symbol.binding != _LOCAL]
        linkage = Linkage(
            imports={each.name for each in symbols if not each.defined and each.binding != _WEAK},
            exports={each.name for each in symbols if each.defined},
        )
        with _parsing():
            for section in self._parsed:
                if section["sh_type"] == "SHT_DYNAMIC":
                    _read_tags(section, linkage)
                elif section["sh_type"] in ("SHT_GNU_verneed", "SHT_GNU_verdef"):
                    _read_versions(section, linkage)
        return linkage


def _read_tags(section: Any, linkage: Linkage) -> None:
    for tag in section.iter_tags():
        if tag["d_tag"] == "DT_NEEDED":
            linkage.needed.append(tag.needed)
        elif tag["d_tag"] == "DT_SONAME":
            linkage.soname = tag.soname
        elif tag["d_tag"] in ("DT_RPATH", "DT_RUNPATH"):
            value = tag.rpath if tag["d_tag"] == "DT_RPATH" else tag.runpath
            linkage.rpaths += value.split(":") if value else []


def _read_versions(section: Any, linkage: Linkage) -> None:
    if section.num_versions() > _MAX_VERSIONS:
        raise MalformedError("too many symbol versions")
    for entry, names in section.iter_versions():
        if section["sh_type"] == "SHT_GNU_verneed":
            linkage.needed_versions[entry.name] = {name.name for name in names}
        else:
            linkage.defined_versions.add(next(names).name)
