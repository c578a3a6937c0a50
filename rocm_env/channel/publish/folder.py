"""A folder, such as a web server's or one on a shared disk.

rattler-build copies a package straight to its final name, where an interruption would leave half of it.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocm_env.channel.contents import Listed
from rocm_env.channel.labels import label_path
from rocm_env.channel.local import index_from_files
from rocm_env.channel.publish.own_index import OwnIndex
from rocm_env.conda.index import INDEX, SUBDIRS, Entry, Index, entry_of
from rocm_env.core.digests import file_sha256
from rocm_env.core.errors import InputError
from rocm_env.core.files import copy_file, locked, write_file

log = logging.getLogger(__name__)


class Folder(OwnIndex):
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is not a folder.")
        self._root, self.name = root, str(root)
        super().__init__()

    def under_label(self, label: str) -> Folder:
        return Folder(self._root / label_path(label))

    @contextmanager
    def writing(self) -> Iterator[None]:
        with locked(self._root / ".lock", holder=f"another process that writes to {self._root}"):
            yield

    def _read(self, place: str) -> bytes | None:
        path = self._root / place
        return path.read_bytes() if path.exists() else None

    def _write(self, place: str, content: bytes) -> None:
        write_file(self._root / place, content)

    def _entry(self, place: str) -> Entry:
        return entry_of(self._root / place)

    def serve(self, packages: Sequence[Listed]) -> None:
        for folder in (self._root / subdir for subdir in SUBDIRS):
            try:
                known = Index.read(folder)
            except ValueError:
                copy_file(folder / INDEX, folder / f"{INDEX}.damaged")
                log.warning("%s was damaged. It is written anew, and kept as .damaged.", folder / INDEX)
                known = Index()
            index = index_from_files(folder, known, is_sound=lambda entry: True)
            self._update(index, [package for package in packages if package.path.parent.name == folder.name])
            index.write(folder)
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()

    def checksum(self, package: Listed) -> str | None:
        path = self._root / package.place
        return file_sha256(path) if path.exists() else None

    def is_damaged(self, package: Listed) -> bool:
        indexed = self._index(package.path.parent.name).entries.get(package.path.name, {})
        try:
            published = entry_of(self._root / package.place)
        except InputError:
            return True
        return bool(indexed.get("sha256") == package.entry["sha256"] != published["sha256"])

    def upload(self, package: Listed) -> None:
        copy_file(package.path, self._root / package.place)
