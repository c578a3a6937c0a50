"""A folder, such as a web server's or one on a shared disk.

rattler-build copies a package straight to its final name, where an interruption would leave half of it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rocm_env.channel.contents import Listed
from rocm_env.channel.labels import label_path
from rocm_env.channel.publish.destination import Destination
from rocm_env.channel.publish.records import records_to_write
from rocm_env.conda.index import SUBDIRS, entry_of, read_index, write_index
from rocm_env.core.digests import file_sha256
from rocm_env.core.errors import InputError
from rocm_env.core.files import copy_file, locked, write_file


class Folder(Destination):
    def __init__(self, root: Path) -> None:
        if root.exists() and not root.is_dir():
            raise InputError(f"{root} is not a folder.")
        self._root, self.name = root, str(root)

    def under_label(self, label: str) -> Destination:
        return Folder(self._root / label_path(label))

    @contextmanager
    def writing(self) -> Iterator[None]:
        with locked(self._root / ".lock"):
            yield
            for folder in (self._root / subdir for subdir in SUBDIRS):
                try:
                    known = read_index(folder)
                except (ValueError, AttributeError):
                    known = {}
                packages = sorted([*folder.glob("*.conda"), *folder.glob("*.tar.bz2")])
                entries = {path.name: known.get(path.name) or entry_of(path) for path in packages}
                if entries != known or not (folder / "repodata.json").exists():
                    write_index(folder, entries)
                for leftover in folder.glob(".*.partial"):
                    leftover.unlink()

    def checksum(self, package: Listed) -> str | None:
        path = self._root / package.place
        return file_sha256(path) if path.exists() else None

    def upload(self, package: Listed) -> None:
        copy_file(package.path, self._root / package.place)

    def upload_records(self, package: Listed) -> None:
        def published(suffix: str) -> bytes | None:
            path = self._root / (package.place + suffix)
            return path.read_bytes() if path.exists() else None

        for suffix, content in records_to_write(package.path, published).items():
            write_file(self._root / (package.place + suffix), content)
