"""Unpacks tar and zip archives, and refuses those that reach outside their folder or are too large."""

from __future__ import annotations

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from rocm_env.core.errors import InputError

MAX_BYTES = 2 << 30
MAX_FILES = 200_000
_UNREADABLE = (
    tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError,
    KeyError,
)  # fmt: skip


class Budget:
    """Counts a source's files and bytes before they are written."""

    def __init__(self, source: Path) -> None:
        self._source, self._files, self._bytes = source, 0, 0

    def add(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            raise InputError(
                f"{self._source} holds more than {MAX_BYTES >> 30} GiB or {MAX_FILES:,} files.",
                "That is the limit for a source. Leave out its data sets and build products.",
            )


def _escape(archive: Path, name: str) -> InputError:
    return InputError(f"{archive.name} is refused: its entry {name!r} leads outside its folder.")


def _check_name(archive: Path, name: str) -> None:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise _escape(archive, name)


def _unpack_tar(archive: Path, folder: Path) -> None:
    budget = Budget(archive)
    with tarfile.open(archive) as tar:
        for member in tar:
            _check_name(archive, member.name)
            budget.add(member.size)
            try:
                tar.extract(member, folder, filter="data")
            except tarfile.SpecialFileError:
                raise InputError(
                    f"{archive.name} is refused: {member.name!r} is a device or a pipe."
                ) from None
            except tarfile.FilterError:
                raise _escape(archive, member.name) from None
        # A compressed stream has its checksum at the very end, which tarfile stops short of.
        while tar.fileobj and (rest := tar.fileobj.read(1 << 20)):
            budget.add(len(rest))


def _unpack_zip(archive: Path, folder: Path) -> None:
    budget = Budget(archive)
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            _check_name(archive, member.filename)
            budget.add(member.file_size)  # zipfile reads no more than a member declares
        links = []
        for member in zipped.infolist():
            mode = member.external_attr >> 16
            if stat.S_ISLNK(mode):
                links.append(member)
            elif not os.path.isdir(path := zipped.extract(member, folder)) and mode & stat.S_IXUSR:
                os.chmod(path, 0o755)
        # Links come last, so that no file is written through one.
        for member in links:
            link = folder / member.filename
            if not link.parent.resolve().is_relative_to(folder.resolve()):
                raise _escape(archive, member.filename)
            link.parent.mkdir(parents=True, exist_ok=True)
            with zipped.open(member) as target:
                link.symlink_to(os.fsdecode(target.read(4096)))


def unpack(archive: Path, folder: Path) -> None:
    """Fill the empty `folder`. An archive that holds one folder and nothing else gives that one's content."""
    inner = folder / ".unpacked"
    inner.mkdir()
    try:
        (_unpack_tar if tarfile.is_tarfile(archive) else _unpack_zip)(archive, inner)
    except _UNREADABLE as error:
        raise InputError(
            f"Cannot unpack {archive}: {str(error).splitlines()[0] if str(error) else 'it is cut short'}.",
            "Give a whole tar (plain, gzip, bzip2 or xz) or zip archive.",
        ) from None
    entries = [path for path in inner.iterdir() if path.name != "__MACOSX"]
    top = entries[0] if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink() else inner
    for link in (path for path in top.rglob("*") if path.is_symlink()):
        if not Path(os.path.realpath(link)).is_relative_to(top.resolve()):
            raise _escape(archive, str(link.relative_to(inner)))
    for path in list(top.iterdir()):
        path.rename(folder / path.name)
    shutil.rmtree(inner)
