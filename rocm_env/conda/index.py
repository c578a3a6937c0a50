"""Reads and writes a channel's repodata.json."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rattler import PackageRecord, RepoDataRecord
from rattler.exceptions import ExtractError, IoError

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_file
from rocm_env.core.system import SUBDIR, link

SUBDIRS = ("noarch", SUBDIR)
INDEX = "repodata.json"
# Clients prefer these forms, so copies that another indexer left would hide a new index.
OTHER_FORMS = (
    "repodata_shards.msgpack.zst",
    "repodata.json.zst",
    "repodata.json.bz2",
    "current_repodata.json",
)
OWN_KEY, OWN_FORMAT = "rocm_env", 1
Entry = dict[str, Any]
Reason = Literal["failed", "superseded"]


def slot_of(file_name: str) -> str:
    """The name without the hash of its inputs. A solver cannot tell two packages of one slot apart."""
    return re.sub(r"h[0-9a-f]{7}(?=_\d+\.conda$)", "", file_name)


def entry_of(package: Path) -> Entry:
    """The index entry of a package file, with its size and checksums."""
    try:
        return entry_from_record(asyncio.run(RepoDataRecord.from_package_archive(package)))
    except (ExtractError, IoError) as error:
        raise InputError(f"{package} is not a readable package: {error}") from None


def entry_from_record(record: PackageRecord) -> Entry:
    entry: Entry = json.loads(record.to_json())
    return {key: value for key, value in entry.items() if key not in ("url", "channel", "fn")}


@dataclass
class Index:
    """One subdir's repodata.json. What others wrote into it is kept."""

    entries: dict[str, Entry] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)  # files that are there, and that no solver is to take
    withdrawn: dict[str, Reason] = field(default_factory=dict)  # those of them that rocm-env took out
    other_keys: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: bytes, where: object = INDEX) -> Index:
        """Raises ValueError if it is damaged."""
        try:
            keys = {**json.loads(text)}
            own = keys.pop(OWN_KEY, {"format": OWN_FORMAT, "withdrawn": {}})
            if own["format"] != OWN_FORMAT:
                raise InputError(
                    f"{where} has the unknown format {own['format']!r}.", "Use a newer rocm-env."
                )
            listed = {**keys.pop("packages", {}), **keys.pop("packages.conda", {})}
            removed = set(map(str, keys.pop("removed", ())))
            withdrawn = {name: reason for name, reason in own["withdrawn"].items() if name in removed}
            keys["info"] = {**(keys.get("info") or {})}
            return cls({name: {**entry} for name, entry in listed.items()}, removed, withdrawn, keys)
        except (TypeError, KeyError, AttributeError) as error:
            raise ValueError(error) from None

    @classmethod
    def read(cls, folder: Path) -> Index:
        path = folder / INDEX
        return cls.parse(path.read_bytes(), path) if path.exists() else cls()

    def is_removed_by_others(self, name: str) -> bool:
        return name in self.removed and name not in self.withdrawn

    def serve(self, name: str, entry: Entry) -> None:
        self.forget(name)
        self.entries[name] = entry

    def withdraw(self, name: str, reason: Reason) -> None:
        self.entries.pop(name, None)
        if not self.is_removed_by_others(name):
            self.removed.add(name)
            self.withdrawn[name] = reason

    def forget(self, name: str) -> None:
        self.entries.pop(name, None)
        self.withdrawn.pop(name, None)
        self.removed.discard(name)

    def text(self, subdir: str) -> bytes:
        document = {
            "repodata_version": 1,
            **self.other_keys,
            "info": {"subdir": subdir, **self.other_keys.get("info", {})},
            "packages": {name: entry for name, entry in self.entries.items() if not name.endswith(".conda")},
            "packages.conda": {
                name: entry for name, entry in self.entries.items() if name.endswith(".conda")
            },
            **({"removed": sorted(self.removed)} if self.removed else {}),
            **({OWN_KEY: {"format": OWN_FORMAT, "withdrawn": self.withdrawn}} if self.withdrawn else {}),
        }
        return (json.dumps(document, indent=1, sort_keys=True) + "\n").encode()

    def write(self, folder: Path) -> None:
        """In a single rename, and only if that changes it."""
        text, path = self.text(folder.name), folder / INDEX
        if not path.is_file() or path.read_bytes() != text:
            for other in OTHER_FORMS:
                (folder / other).unlink(missing_ok=True)
            write_file(path, text)


def read_index(folder: Path) -> dict[str, Entry]:
    """The entries of one subdir, by file name."""
    return Index.read(folder).entries


def write_index(folder: Path, entries: Mapping[str, Entry], base_url: str | None = None) -> None:
    """Replace one subdir's index. With `base_url` its files lie there, not here."""
    elsewhere = {"info": {"base_url": base_url}, "repodata_version": 2} if base_url else {}
    Index(dict(entries), other_keys=elsewhere).write(folder)


def link_channel(folder: Path, packages: Iterable[Path]) -> None:
    """Make a throw-away channel of packages that lie in other channels' subdirs."""
    packages = list(packages)
    for subdir in SUBDIRS:
        chosen = [package for package in packages if package.parent.name == subdir]
        write_index(folder / subdir, {package.name: entry_of(package) for package in chosen})
        for package in chosen:
            link(folder / subdir / package.name, package.resolve())
