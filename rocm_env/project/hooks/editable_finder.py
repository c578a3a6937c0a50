"""Imports a project from the tree of links in which its libraries were built.

`rocm-env run` installs a copy of this file with each editable install. It makes a module that was added
since appear at once, and it wins over the project's own folder, which has no libraries.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from ...core.not_source import is_not_source

_NOT_LINKED = (".so", ".o", ".egg-info", f"{os.sep}.git")


def _is_source(path: str) -> bool:
    return not path.endswith(_NOT_LINKED) and not (os.path.isdir(path) and is_not_source(path))


def link_tree(source: str, tree: str, *, deep: bool) -> None:
    """Gives `tree` a folder for each folder and a link for each file. What was built there stays."""
    os.makedirs(tree, exist_ok=True)
    for name in os.listdir(tree):
        if not os.path.exists(link := os.path.join(tree, name)):
            os.unlink(link)
    for name in os.listdir(source) if os.path.isdir(source) else ():
        original, link = os.path.join(source, name), os.path.join(tree, name)
        if not os.path.exists(original) or not _is_source(original):
            continue
        if os.path.isdir(original) and not os.path.islink(original):
            link_tree(original, link, deep=True) if deep else os.makedirs(link, exist_ok=True)
        elif not os.path.lexists(link):
            os.symlink(original, link)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Under the file's own name, for tracebacks; never from bytecode, which misses a quick edit."""
        return compile(self.get_data(self.path), os.path.realpath(self.path), "exec", dont_inherit=True)


class Finder:
    def __init__(self, project: str, tree: str, names: list[str]) -> None:
        self._project, self._tree, self._names = project, tree, names

    def _in_tree(self, entry: str) -> str | None:
        for root in (self._tree, self._project):
            relative = os.path.relpath(entry or ".", root)
            folder = os.path.normpath(os.path.join(self._tree, relative))
            if not relative.startswith("..") and os.path.isdir(folder):
                with contextlib.suppress(OSError):  # another process is at it, or the tree is read-only
                    link_tree(os.path.join(self._project, relative), folder, deep=False)
                return folder
        return None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._names:
            return None
        folders = [folder for folder in map(self._in_tree, path or [*sys.path, self._tree]) if folder]
        for folder in folders:
            self._in_tree(os.path.join(folder, name.rpartition(".")[2]))  # a new package's __init__.py
        spec = PathFinder.find_spec(name, folders)
        if spec is None or (path is None and spec.origin is None):
            return None
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec
