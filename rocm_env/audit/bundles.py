"""Reads clang's offload bundles, plain and compressed, from the bytes of a .hip_fatbin section."""

from __future__ import annotations

import hashlib
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import zstandard

from rocm_env.audit.verdict import MalformedError

PLAIN_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
MAX_BUNDLE_BYTES = 2 << 30
MAX_ENTRIES = 1024

_COUNT = struct.Struct("<Q")
_ENTRY = struct.Struct("<QQQ")  # offset, size, length of the ID
_VERSION = struct.Struct("<4xHH")  # and the method
# The size with the header (which version 1 lacks), the expanded size, and half of an MD5 digest.
_SIZES = {1: struct.Struct("<I8s"), 2: struct.Struct("<II8s"), 3: struct.Struct("<QQ8s")}
_ZLIB, _ZSTD = 0, 1
_STEP_BYTES = 1024  # so small that no single step can expand to more than some tens of megabytes
_NOT_PADDING = re.compile(rb"[^\0]")
_TARGET_ID = re.compile(r"-(gfx[\w:+-]+|amdgcnspirv)$")


class Entry(NamedTuple):
    arch: str
    code: bytes


def read_bundles(section: bytes) -> Iterator[list[Entry]]:
    """The device entries of each bundle. The linker puts the bundles in a row, with zeros between them."""
    position = 0
    while found := _NOT_PADDING.search(section, position):
        if section.startswith(COMPRESSED_MAGIC, found.start()):
            expanded, position = _expand(section, found.start())
            entries, _ = _read_plain(expanded, 0)
        else:
            entries, position = _read_plain(section, found.start())
        yield entries


def _unpack(layout: struct.Struct, data: bytes, position: int) -> tuple[Any, ...]:
    if position + layout.size > len(data):
        raise MalformedError("an offload bundle's header is cut short")
    return layout.unpack_from(data, position)


def _read_plain(data: bytes, start: int) -> tuple[list[Entry], int]:
    if not data.startswith(PLAIN_MAGIC, start):
        raise MalformedError(f"its device code holds something that is no offload bundle, at byte {start}")
    (count,) = _unpack(_COUNT, data, start + len(PLAIN_MAGIC))
    if count > MAX_ENTRIES:
        raise MalformedError(f"an offload bundle claims {count} entries, and the limit is {MAX_ENTRIES}")
    position = end = start + len(PLAIN_MAGIC) + _COUNT.size
    entries, claimed = [], 0
    for _ in range(count):
        offset, size, id_length = _unpack(_ENTRY, data, position)
        position += _ENTRY.size + id_length
        claimed += size
        end = max(end, position, start + offset + size if size else 0)
        if end > len(data):
            raise MalformedError("an offload bundle's entry ends past the end of the bundle")
        if claimed > end - start:
            raise MalformedError("an offload bundle's entries overlap")
        identifier = data[position - id_length : position].decode(errors="replace")
        if size and not identifier.startswith("host-"):
            entries.append(Entry(_arch(identifier), data[start + offset : start + offset + size]))
    return entries, end


def _arch(identifier: str) -> str:
    found = _TARGET_ID.search(identifier[:256])
    if not found:
        raise MalformedError(f"an offload bundle has an entry for no AMD GPU: {identifier[:80]!r}")
    return canonical_arch(found[1])


def canonical_arch(arch: str) -> str:
    processor, *features = arch.split(":")
    return ":".join([processor, *sorted(features)])


def _expand(data: bytes, start: int) -> tuple[bytes, int]:
    version, method = _unpack(_VERSION, data, start)
    if version not in _SIZES or method not in (_ZLIB, _ZSTD):
        raise MalformedError(f"a compressed bundle has the unknown version {version} or method {method}")
    *total, size, digest = _unpack(_SIZES[version], data, start + _VERSION.size)
    if size > MAX_BUNDLE_BYTES:
        raise MalformedError(f"a compressed bundle expands to {size} bytes, and the limit is 2 GiB")
    position = start + _VERSION.size + _SIZES[version].size
    stream = zlib.decompressobj() if method == _ZLIB else zstandard.ZstdDecompressor().decompressobj()
    expanded = bytearray()
    while not stream.eof and position < len(data) and len(expanded) <= size:
        step = data[position : position + _STEP_BYTES]
        try:
            expanded += stream.decompress(step)
        except (zlib.error, zstandard.ZstdError) as cause:
            raise MalformedError(f"a compressed bundle is damaged ({cause})") from None
        position += len(step) - len(stream.unused_data)
    if not stream.eof or len(expanded) != size or total not in ([], [position - start]):
        raise MalformedError("a compressed bundle does not have the size that its header gives")
    if hashlib.md5(expanded, usedforsecurity=False).digest()[: len(digest)] != digest:
        raise MalformedError("a compressed bundle does not match its own checksum")
    return bytes(expanded), position
