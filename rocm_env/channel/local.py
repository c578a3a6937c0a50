"""A channel in a folder. At every moment its index names only whole files that are there."""

from __future__ import annotations

import glob
import logging
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from rocm_env.conda.build_record import claimed_record, read_build_record
from rocm_env.conda.index import INDEX, SUBDIRS, Entry, Index, entry_of, slot_of
from rocm_env.core.digests import file_sha256
from rocm_env.core.errors import InputError
from rocm_env.core.files import copy_file, locked
from rocm_env.gputest.gate import standing_results
from rocm_env.gputest.record import read_results

log = logging.getLogger(__name__)
_ENTRY_TEXTS = ("name", "version", "build", "sha256")


def has_shape(entry: Entry) -> bool:
    depends = entry.get("depends", [])
    texts = [*map(entry.get, _ENTRY_TEXTS), *(depends if isinstance(depends, list) else [None])]
    return all(isinstance(text, str) for text in texts)


def has_failed(package: Path) -> bool:
    """Whether the latest run of its tests failed, on any runner."""
    return any(result["tests"]["status"] == "failed" for result in standing_results(read_results(package)))


def _with_records(package: Path) -> list[Path]:
    return [package, *sorted(package.parent.glob(f"{glob.escape(package.name)}.*"))]


def index_from_files(folder: Path, known: Index, is_sound: Callable[[Entry], bool] = has_shape) -> Index:
    """`known`, made true to the folder: lost files leave it, and files that it lacks enter."""
    names = {path.name for pattern in ("*.conda", "*.tar.bz2") for path in folder.glob(pattern)}
    for name in known.withdrawn.keys() - names:
        known.forget(name)
    known.entries = {
        name: entry for name, entry in known.entries.items() if name in names and is_sound(entry)
    }
    for name in sorted(names - known.entries.keys() - known.removed):
        try:
            entry = entry_of(folder / name)
        except InputError:
            log.warning("%s is not a readable package, and is not indexed.", folder / name)
            continue
        rivals = [other for other in known.entries if slot_of(other) == slot_of(name)]
        if has_failed(folder / name):
            known.withdraw(name, "failed")
        elif rivals and claimed_record(folder / name):  # left by an interrupted run
            known.withdraw(name, "superseded")
        else:
            known.serve(name, entry)
    return known


def _true_index(folder: Path) -> Index:
    try:
        return index_from_files(folder, Index.read(folder))
    except ValueError:
        return index_from_files(folder, Index())


class Stock:
    """A channel's builds of some names, by their inputs. Only a package that is asked for is hashed."""

    def __init__(self, root: Path, names: Collection[str]) -> None:
        self._root = root
        self._indexes: dict[Path, Index] = {}
        self._intact: dict[str, bool] = {}
        self._by_inputs: dict[tuple[str, str], Path] = {}
        for folder in (root / subdir for subdir in SUBDIRS):
            index = self._index(folder)
            for file_name in (*index.withdrawn, *index.entries):
                name = file_name.rsplit("-", 2)[0]
                if name in names and (record := claimed_record(folder / file_name)):
                    self._by_inputs[name, record.get("inputs", "")] = folder / file_name

    def _index(self, folder: Path) -> Index:
        if folder not in self._indexes:
            self._indexes[folder] = _true_index(folder)
        return self._indexes[folder]

    def _is_served(self, package: Path) -> bool:
        entry, record = self._index(package.parent).entries.get(package.name), read_build_record(package)
        return bool(entry and record and entry["sha256"] == record["sha256"])

    def find(self, name: str, inputs: str) -> Path | None:
        """The package of this name that was built from these inputs, even if it has been withdrawn."""
        package = self._by_inputs.get((name, inputs))
        return package if package and read_build_record(package) else None

    def _has_slot(self, place: str) -> bool:
        if place not in self._intact:
            folder, slot = (self._root / place).parent, slot_of(Path(place).name)
            alike = [name for name in self._index(folder).entries if slot_of(name) == slot]
            self._intact[place] = any(self._is_served(folder / name) for name in alike)
        return self._intact[place]

    def can_install(self, package: Path) -> bool:
        """Whether it is in the index, with a whole build of each small package that entered with it."""
        companions = (claimed_record(package) or {}).get("companions", [])
        return self._is_served(package) and all(self._has_slot(str(place)) for place in companions)


@dataclass(frozen=True)
class Channel:
    root: Path

    def lock(self) -> AbstractContextManager[bool]:
        return locked(self.root / ".lock", holder=f"another process that uses {self.root}")

    def stock(self, names: Collection[str]) -> Stock:
        return Stock(self.root, names)

    def find(self, name: str, inputs: str) -> Path | None:
        return self.stock({name}).find(name, inputs)

    def entries(self) -> list[Entry]:
        return [entry for subdir in SUBDIRS for entry in _true_index(self.root / subdir).entries.values()]

    def repair(self) -> None:
        """Makes each index true to its files, if this is a channel at all."""
        folders = [self.root / subdir for subdir in SUBDIRS]
        if not any((folder / INDEX).exists() or any(folder.glob("*.conda")) for folder in folders):
            return
        for folder in folders:
            path = folder / INDEX
            if not path.is_file() or path.read_bytes() != _true_index(folder).text(folder.name):
                with self.lock():
                    _true_index(folder).write(folder)

    def add(self, packages: Iterable[Path]) -> None:
        """Take packages in with their records, in place of older builds of the same slots."""
        packages = list(packages)
        with self.lock():
            for subdir in SUBDIRS:
                self._add_to(subdir, [package for package in packages if package.parent.name == subdir])

    def _add_to(self, subdir: str, packages: list[Path]) -> None:
        folder = self.root / subdir
        index = _true_index(folder)
        new = {package: entry_of(package) for package in packages}
        for package, entry in new.items():
            target = folder / package.name
            is_there = target.exists() and file_sha256(target) == entry["sha256"]
            if is_there and (target == package or read_build_record(target)):
                continue
            if not is_there and package.name in index.entries:
                index.forget(package.name)
                index.write(folder)  # the file is about to stop matching its checksum
            for path in reversed(_with_records(package)):
                copy_file(path, folder / path.name)
        slots, names = {slot_of(package.name) for package in new}, {package.name for package in new}
        # A package that was deleted by hand has left its records.
        there = {path.name.rpartition(".conda")[0] + ".conda" for path in folder.glob("*.conda*")}
        older = [folder / name for name in there - names if slot_of(name) in slots]
        for old in older:
            index.forget(old.name)
        for package, entry in new.items():
            index.serve(package.name, entry)
        index.write(folder)
        for path in (path for old in older for path in _with_records(old)):
            path.unlink(missing_ok=True)
        for leftover in folder.glob(".*.partial"):
            leftover.unlink(missing_ok=True)


def apply_test_record(package: Path) -> None:
    """A package whose tests have failed leaves its channel's index, and returns once they pass.

    Its file and records stay. A package that is in no channel is left alone.
    """
    folder = package.parent
    if not (folder / INDEX).is_file() or not claimed_record(package):
        return
    with Channel(folder.parent).lock():
        index = _true_index(folder)
        if has_failed(package):
            index.withdraw(package.name, "failed")
        elif index.withdrawn.get(package.name) == "failed":
            if any(slot_of(name) == slot_of(package.name) for name in index.entries):
                index.withdraw(package.name, "superseded")
            else:
                index.serve(package.name, entry_of(package))
        index.write(folder)
