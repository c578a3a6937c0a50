"""Reads clang's offload bundles, plain and compressed, from the bytes of a .hip_fatbin section."""

from __future__ import annotations

import hashlib
import re
import struct
import zlib
from collections.abc import Iterator

import zstandard

from rocm_env.audit.verdict import MalformedError
from rocm_env.binary.offload_bundle import DamagedBundleError, Entry, read_bundle, unpack_header

COMPRESSED_MAGIC = b"CCOB"
MAX_BUNDLE_BYTES = 2 << 30

_VERSION = struct.Struct("<4xHH")  # and the method
# The size with the header (which version 1 lacks), the expanded size, and half of an MD5 digest.
_SIZES = {1: struct.Struct("<I8s"), 2: struct.Struct("<II8s"), 3: struct.Struct("<QQ8s")}
_ZLIB, _ZSTD = 0, 1
_STEP_BYTES = 1024  # so small that no single step can expand to more than some tens of megabytes
_NOT_PADDING = re.compile(rb"[^\0]")


def read_bundles(section: bytes) -> Iterator[list[Entry]]:
    """The device entries of each bundle. The linker puts the bundles in a row, with zeros between them."""
    position = 0
    while found := _NOT_PADDING.search(section, position):
        try:
            if section.startswith(COMPRESSED_MAGIC, found.start()):
                expanded, position = _expand(section, found.start())
                entries, _ = read_bundle(expanded)
            else:
                entries, position = read_bundle(section, found.start())
        except DamagedBundleError as error:
            raise MalformedError(str(error)) from None
        yield entries


def _expand(data: bytes, start: int) -> tuple[bytes, int]:
    version, method = unpack_header(_VERSION, data, start)
    if version not in _SIZES or method not in (_ZLIB, _ZSTD):
        raise MalformedError(f"a compressed bundle has the unknown version {version} or method {method}")
    *total, size, digest = unpack_header(_SIZES[version], data, start + _VERSION.size)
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
