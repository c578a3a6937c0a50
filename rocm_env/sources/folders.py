"""Copies a working folder's source into the cache."""

from __future__ import annotations

import functools
import logging
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rocm_env.core.cache import cache_root
from rocm_env.core.checked_folder import checked_folder
from rocm_env.core.digests import file_sha256, value_digest
from rocm_env.core.errors import InputError
from rocm_env.settings.recipe_file import FILE_NAME
from rocm_env.sources.archives import Budget
from rocm_env.sources.checkouts import ARCHIVAL, archival_text, repository_of
from rocm_env.sources.selection import Selection, SourceRules
from rocm_env.sources.siblings import PLACE, SIBLINGS, find_siblings

log = logging.getLogger(__name__)
_SHOWN_NAMES = 5


def trees_folder() -> Path:
    return cache_root() / "sources/trees"


def cached_tree(key: str, fill: Callable[[Path], None]) -> Path:
    """The source tree that `fill` puts into an empty folder."""

    def fill_entry(entry: Path) -> None:
        (entry / "tree").mkdir()
        fill(entry / "tree")

    return (
        checked_folder(trees_folder() / key, fill_entry, cache_root() / "locks" / f"tree-{key[:2]}") / "tree"
    )


@dataclass(frozen=True)
class Contents:
    """What a tree is to hold, by name: copies of files, symbolic links, and texts."""

    files: Mapping[str, Path]
    links: Mapping[str, str] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)

    @functools.cached_property
    def _copies(self) -> dict[str, tuple[str, bool]]:
        files = {name: path for name, path in self.files.items() if name not in self.texts}
        return {name: (file_sha256(path), os.access(path, os.X_OK)) for name, path in files.items()}

    @property
    def digest(self) -> str:
        return value_digest(self._copies, self.links, self.texts)

    def _fill(self, tree: Path) -> None:
        for name in (*self.files, *self.links, *self.texts):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
        for name, (sha256, executable) in self._copies.items():
            shutil.copyfile(self.files[name], tree / name)
            (tree / name).chmod(0o755 if executable else 0o644)
            if file_sha256(tree / name) != sha256:
                raise InputError(f"{self.files[name]} changed while it was read.", "Run the command again.")
        for name, text in self.texts.items():
            (tree / name).write_bytes(text.encode())
        for name, target in self.links.items():
            if name not in self.texts:
                (tree / name).symlink_to(target)
        for name in [name for name in self.links if not (tree / name).exists()]:  # its target stays out
            (tree / name).unlink()

    def store(self) -> Path:
        """The tree, in the cache. Equal contents give the same path."""
        return cached_tree(self.digest, self._fill)


@functools.cache
def _say_left_out(root: Path, names: tuple[str, ...]) -> None:
    more = f" and {len(names) - _SHOWN_NAMES} more" if len(names) > _SHOWN_NAMES else ""
    log.warning(
        "Left out of %s, as data that git ignores: %s%s. To keep any, list it as [source] include in %s.",
        root.name,
        ", ".join(names[:_SHOWN_NAMES]),
        more,
        FILE_NAME,
    )


def snapshot(folder: Path, recipe: Path | None = None) -> Path:
    """A copy in the cache that needs nothing outside itself. A `recipe` folder may add `[source]` rules."""
    root = folder.resolve()
    selection = Selection(root, SourceRules.of(root, recipe or root))
    if selection.ignored_data:
        _say_left_out(root, tuple(selection.ignored_data))
    files, texts, budget = dict(selection.files), {}, Budget(root)
    if siblings := find_siblings(root, selection.files.values(), repository_of(root)):
        top = Path(os.path.commonpath([root, *siblings]))
        texts[PLACE] = root.relative_to(top).as_posix()
        for path in siblings:
            budget.add(path.stat().st_size)
            files[f"{SIBLINGS}/{path.relative_to(top).as_posix()}"] = path
    if described := archival_text(root):
        texts[ARCHIVAL] = described
    return Contents(files, selection.links, texts).store()
