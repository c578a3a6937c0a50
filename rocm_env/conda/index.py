"""Writes a channel's repodata.json."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rattler import PackageRecord, RepoDataRecord

from rocm_env.core.files import write_json
from rocm_env.core.system import SUBDIR, link

SUBDIRS = ("noarch", SUBDIR)
Entry = dict[str, Any]


def entry_of(package: Path) -> Entry:
    """The index entry of a package file, with its size and checksums."""
    record = asyncio.run(RepoDataRecord.from_package_archive(package))
    return entry_from_record(record)


def entry_from_record(record: PackageRecord) -> Entry:
    entry: Entry = json.loads(record.to_json())
    return {key: value for key, value in entry.items() if key not in ("url", "channel", "fn")}


def read_index(folder: Path) -> dict[str, Entry]:
    """The entries of one subdir, by file name."""
    path = folder / "repodata.json"
    if not path.exists():
        return {}
    document = json.loads(path.read_bytes())
    return {**document.get("packages", {}), **document.get("packages.conda", {})}


def write_index(folder: Path, entries: Mapping[str, Entry], base_url: str | None = None) -> None:
    """Replace one subdir's index in a single rename. With `base_url` its files lie there, not here."""
    document = {
        "info": {"subdir": folder.name, **({"base_url": base_url} if base_url else {})},
        "repodata_version": 2 if base_url else 1,
        "packages": {name: entry for name, entry in entries.items() if not name.endswith(".conda")},
        "packages.conda": {name: entry for name, entry in entries.items() if name.endswith(".conda")},
    }
    # Clients prefer these forms, so copies that another indexer left would hide the new index.
    for other in (
        "repodata_shards.msgpack.zst",
        "repodata.json.zst",
        "repodata.json.bz2",
        "current_repodata.json",
    ):
        (folder / other).unlink(missing_ok=True)
    write_json(folder / "repodata.json", document)


def link_channel(folder: Path, packages: Iterable[Path]) -> None:
    """Make a throw-away channel of packages that lie in other channels' subdirs."""
    packages = list(packages)
    for subdir in SUBDIRS:
        chosen = [package for package in packages if package.parent.name == subdir]
        write_index(folder / subdir, {package.name: entry_of(package) for package in chosen})
        for package in chosen:
            link(folder / subdir / package.name, package.resolve())
