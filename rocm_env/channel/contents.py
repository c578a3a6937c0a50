"""What a channel folder holds, as its index says."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rocm_env.conda.index import SUBDIRS, Entry, read_index
from rocm_env.core.errors import InputError

MUTEX = "rocm-env-target"


@dataclass(frozen=True)
class Listed:
    path: Path
    entry: Entry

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


def listed_packages(root: Path) -> list[Listed]:
    """The extensions come last, after all that they may need."""
    if not any((root / subdir / "repodata.json").is_file() for subdir in SUBDIRS):
        raise InputError(f"{root} is not a channel.", "Build one with `rocm-env build`, or name its folder.")
    found = []
    for folder in (root / subdir for subdir in SUBDIRS):
        try:
            found += [Listed(folder / name, entry) for name, entry in sorted(read_index(folder).items())]
        except (ValueError, AttributeError, TypeError):
            remedy = "Delete it: the next build writes it anew."
            raise InputError(f"{folder / 'repodata.json'} is damaged.", remedy) from None
    return sorted(found, key=lambda listed: listed.is_extension)
