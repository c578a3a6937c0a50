"""Hands out the files of a wheel or conda package one at a time. No member's name is ever used as a path."""

from __future__ import annotations

import io
import lzma
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import zstandard

from rocm_env.core.errors import InputError

MAX_MEMBERS = 200_000
MAX_BYTES = 32 << 30
MAX_RATIO = 200
ALWAYS_ALLOWED_BYTES = 256 << 20

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zstandard.ZstdError, zlib.error, lzma.LZMAError, EOFError)
_UNSUPPORTED = (NotImplementedError, RuntimeError, UnicodeError)


class _Limits:
    def __init__(self, archive: Path) -> None:
        self.archive = archive
        self.allowed = min(MAX_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * archive.stat().st_size))
        self.members = self.declared = 0

    def admit(self, name: str, size: int, link: str = "") -> None:
        for path in filter(None, (name, link)):
            if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(path.replace("\\", "/"))):
                raise InputError(f"{self.archive} has a member that leads out of it: {name!r}.")
        self.members += 1
        self.declared += size
        if self.members > MAX_MEMBERS:
            raise InputError(f"{self.archive} has more members than the limit of {MAX_MEMBERS}.")
        self.check_size(self.declared)

    def check_size(self, size: int) -> None:
        if size > self.allowed:
            raise InputError(
                f"{self.archive} expands past {self.allowed >> 20} MiB, the limit for its size.",
                "Unpack it, and audit its libraries one by one.",
            )


class _CountingReader(io.RawIOBase):
    """A tar header may claim any length for a name, which tarfile reads before it shows the member."""

    def __init__(self, stream: IO[bytes], limits: _Limits) -> None:
        self._stream, self._limits, self._count = stream, limits, 0

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer))
        self._count += len(block)
        self._limits.check_size(self._count)
        buffer[: len(block)] = block
        return len(block)


def members(archive: Path) -> Iterator[tuple[str, Path]]:
    """Each regular file's name, and a copy of it that lasts until the next. A package's info/ comes first."""
    with tempfile.TemporaryDirectory(prefix="rocm-env-audit-") as scratch:
        copy = Path(scratch, "member")
        try:
            for name, stream in _streams(archive):
                with copy.open("wb") as output:
                    shutil.copyfileobj(stream, output, 1 << 20)
                yield name, copy
        except (*_DAMAGE, *_UNSUPPORTED) as cause:
            raise InputError(f"{archive} is a damaged archive: {cause}.", "Download it again.") from None


def _streams(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    limits = _Limits(archive)
    with zipfile.ZipFile(archive) as outer:
        entries = [entry for entry in outer.infolist() if not entry.is_dir()]
        for entry in entries:
            limits.admit(entry.filename, entry.file_size)
        inner = sorted(name for name in outer.namelist() if re.fullmatch(r"(info|pkg)-[^/]*\.tar\.zst", name))
        for name in inner:
            with zstandard.ZstdDecompressor().stream_reader(
                outer.open(name), read_across_frames=True
            ) as plain:
                yield from _tar_streams(_CountingReader(plain, limits), limits)
        for entry in [] if inner else entries:
            with outer.open(entry) as stream:
                yield entry.filename, stream


def _tar_streams(reader: _CountingReader, limits: _Limits) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=reader, mode="r|", bufsize=1 << 16) as tar:
        for member in tar:
            beside = posixpath.dirname(member.name) if member.issym() else ""
            limits.admit(
                member.name, member.size, member.linkname and posixpath.join(beside, member.linkname)
            )
            if member.isfile() and (stream := tar.extractfile(member)):
                yield member.name.removeprefix("./"), stream
