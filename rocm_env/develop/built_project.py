"""Lets tests in a project's folder import its built files in place of its sources."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

CHILD_VARIABLE = "ROCM_ENV_PYTEST_BUILT"  # in the processes that run the tests: the built files' folder


class _BuiltFirst:
    """pytest puts the project's folder first on the path, so a place on the path would not do."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, [self._folder]) if path is None else None
        if spec is None or spec.loader is None:
            return None
        if spec.submodule_search_locations is not None:  # for tests in the package that it does not install
            spec.submodule_search_locations += [os.path.join(root, name) for root in (os.getcwd(), "src")]
        return spec


def prefer_built_modules(folder: str) -> None:
    sys.path.insert(0, folder)
    sys.meta_path.insert(0, _BuiltFirst(folder))
    os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"
