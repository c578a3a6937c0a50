"""Reads and writes clang's offload bundles in their plain form, the contents of a .hip_fatbin section."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
SECTION = ".hip_fatbin"
ALIGNMENT = 4096
MAX_ENTRIES = 1024

_COUNT = struct.Struct("<Q")
_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the ID
_TARGET_ID = re.compile(r"-(gfx[\w:+-]+|amdgcnspirv)$")


class DamagedBundleError(ValueError):
    """The bytes are not a whole offload bundle."""


class Entry(NamedTuple):
    arch: str
    code: bytes


def canonical_arch(arch: str) -> str:
    processor, *features = arch.split(":")
    return ":".join([processor, *sorted(features)])


def write_bundle(code_objects: Mapping[str, bytes]) -> bytes:
    """What clang-offload-bundler writes for these code objects, by arch."""
    entries = {b"host-x86_64-unknown-linux-gnu-": b""}
    entries |= {
        f"hipv4-amdgcn-amd-amdhsa--{arch}".encode(): code for arch, code in sorted(code_objects.items())
    }
    header = MAGIC + _COUNT.pack(len(entries))
    start = len(header) + sum(_ENTRY.size + len(name) for name in entries)
    body = b""
    for name, code in entries.items():
        body += bytes(-(start + len(body)) % ALIGNMENT)
        header += _ENTRY.pack(start + len(body), len(code), len(name)) + name
        body += code
    return header + body


def unpack_header(layout: struct.Struct, data: bytes, position: int) -> tuple[Any, ...]:
    if position + layout.size > len(data):
        raise DamagedBundleError("an offload bundle's header is cut short")
    return layout.unpack_from(data, position)


def _arch(identifier: str) -> str:
    found = _TARGET_ID.search(identifier[:256])
    if not found:
        raise DamagedBundleError(f"an offload bundle has an entry for no AMD GPU: {identifier[:80]!r}")
    return canonical_arch(found[1])


def read_bundle(data: bytes, start: int = 0) -> tuple[list[Entry], int]:
    """The device entries of the bundle at `start`, and where it ends."""
    if data[start : start + len(MAGIC)] != MAGIC:
        raise DamagedBundleError(
            f"its device code holds something that is no offload bundle, at byte {start}"
        )
    (count,) = unpack_header(_COUNT, data, start + len(MAGIC))
    if count > MAX_ENTRIES:
        raise DamagedBundleError(f"an offload bundle claims {count} entries, and the limit is {MAX_ENTRIES}")
    position = end = start + len(MAGIC) + _COUNT.size
    entries, claimed = [], 0
    for _ in range(count):
        offset, size, id_length = unpack_header(_ENTRY, data, position)
        position += _ENTRY.size + id_length
        claimed += size
        end = max(end, position, start + offset + size if size else 0)
        if end > len(data):
            raise DamagedBundleError("an offload bundle's entry ends past the end of the bundle")
        if claimed > end - start:
            raise DamagedBundleError("an offload bundle's entries overlap")
        identifier = data[position - id_length : position].decode(errors="replace")
        if size and not identifier.startswith("host-"):
            entries.append(Entry(_arch(identifier), data[start + offset : start + offset + size]))
    return entries, end


def plain_entries(section: bytes) -> Iterator[Entry]:
    """The device entries of a section's bundles. Compressed ones are skipped: only the audit expands."""
    end = 0
    while (start := section.find(MAGIC, end)) >= 0:
        entries, end = read_bundle(section, start)
        yield from entries
