"""What a channel folder holds, as its index says."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rocm_env.channel.local import has_shape
from rocm_env.conda.build_record import read_build_record
from rocm_env.conda.index import INDEX, SUBDIRS, Entry, Index, entry_of
from rocm_env.core.errors import InputError

REPAIR = (
    "Run the `rocm-env build` that made it again: that repairs the channel, and builds only what is lost."
)
MUTEX = "rocm-env-target"


@dataclass(frozen=True)
class Listed:
    path: Path
    entry: Entry
    has_failed: bool = False  # its tests, so that it has left the index

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def place(self) -> str:
        """Its path in any channel."""
        return f"{self.path.parent.name}/{self.path.name}"

    @property
    def is_extension(self) -> bool:
        needs_target = any(spec.partition(" ")[0] == MUTEX for spec in self.entry.get("depends", []))
        return needs_target and not self.name.startswith("rocm-gfx")


def _index(folder: Path) -> Index:
    try:
        if (folder / INDEX).is_file() and all(map(has_shape, (index := Index.read(folder)).entries.values())):
            return index
    except ValueError:
        pass
    raise InputError(f"{folder / INDEX} is {'damaged' if (folder / INDEX).exists() else 'missing'}.", REPAIR)


def listed_packages(root: Path, *, with_failed: bool = False) -> list[Listed]:
    """The extensions come last, after all that they may need."""
    if not any(
        (root / subdir / INDEX).is_file() or any(root.glob(f"{subdir}/*.conda")) for subdir in SUBDIRS
    ):
        raise InputError(f"{root} is not a channel.", "Build one with `rocm-env build`, or name its folder.")
    found = []
    for folder in (root / subdir for subdir in SUBDIRS):
        index = _index(folder)
        found += [Listed(folder / name, entry) for name, entry in sorted(index.entries.items())]
        failed = [folder / name for name, reason in sorted(index.withdrawn.items()) if reason == "failed"]
        for path in failed if with_failed else ():
            found += [Listed(path, entry_of(path), has_failed=True)] if read_build_record(path) else []
    return sorted(found, key=lambda listed: listed.is_extension)
