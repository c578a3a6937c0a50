"""A channel in a folder. At every moment its index names only whole files that are there."""

from __future__ import annotations

import glob
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocm_env.conda.build_record import read_build_record
from rocm_env.conda.index import SUBDIRS, entry_of, read_index, write_index
from rocm_env.core.digests import file_sha256
from rocm_env.core.errors import InputError
from rocm_env.core.files import copy_file, locked


def _slot(file_name: str) -> str:
    """The name without the hash of its inputs. A solver cannot tell two packages of one slot apart."""
    return re.sub(r"h[0-9a-f]{7}(?=_\d+\.conda$)", "", file_name)


def _with_records(package: Path) -> list[Path]:
    return [package, *sorted(package.parent.glob(f"{glob.escape(package.name)}.*"))]


@dataclass(frozen=True)
class Channel:
    root: Path

    def _index(self, subdir: str) -> dict[str, dict[str, Any]]:
        try:
            return read_index(self.root / subdir)
        except (ValueError, AttributeError):
            raise InputError(
                f"{self.root / subdir / 'repodata.json'} is damaged.",
                "Delete it: the next build writes it anew.",
            ) from None

    def find(self, name: str, inputs: str) -> Path | None:
        """The package of this name that was built from these inputs."""
        for subdir in SUBDIRS:
            for file_name, entry in self._index(subdir).items():
                package = self.root / subdir / file_name
                record = read_build_record(package) if entry["name"] == name else None
                if record and record.get("inputs") == inputs and record["sha256"] == entry["sha256"]:
                    return package
        return None

    def add(self, packages: Iterable[Path]) -> None:
        """Take packages in with their records, in place of older builds of the same slots."""
        packages = list(packages)
        with locked(self.root / ".lock"):
            for subdir in SUBDIRS:
                self._add_to(subdir, [package for package in packages if package.parent.name == subdir])

    def withdraw(self, package: Path) -> None:
        """Take out a package that went in untested and has now failed. Any other path is left alone."""
        if package.parent.parent != self.root:
            return
        with locked(self.root / ".lock"):
            entries = self._index(package.parent.name)
            write_index(
                package.parent, {name: entry for name, entry in entries.items() if name != package.name}
            )
            for path in _with_records(package):
                path.unlink(missing_ok=True)

    def _add_to(self, subdir: str, packages: list[Path]) -> None:
        folder = self.root / subdir
        indexed = self._index(subdir)
        if not (folder / "repodata.json").exists():
            indexed = {path.name: entry_of(path) for path in sorted(folder.glob("*.conda"))}
        entries = {name: entry for name, entry in indexed.items() if (folder / name).exists()}
        new = {package: entry_of(package) for package in packages}
        for package, entry in new.items():
            target = folder / package.name
            if target.exists() and file_sha256(target) == entry["sha256"]:
                continue
            if entries.pop(package.name, None):
                write_index(folder, entries)  # the file is about to stop matching its checksum
            for path in reversed(_with_records(package)):
                copy_file(path, folder / path.name)
        slots, names = {_slot(package.name) for package in new}, {package.name for package in new}
        kept = {name: entry for name, entry in entries.items() if _slot(name) not in slots}
        write_index(folder, kept | {package.name: entry for package, entry in new.items()})
        for old in folder.glob("*.conda"):
            if _slot(old.name) in slots and old.name not in names:
                for path in reversed(_with_records(old)):
                    path.unlink()
        for leftover in folder.glob(".*.partial"):
            leftover.unlink(missing_ok=True)
