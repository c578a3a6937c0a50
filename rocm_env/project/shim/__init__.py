"""Changes torch, setuptools and urllib as they are imported by a project's build, and nowhere else.

It is loaded by path into any Python that the build starts, so it imports nothing from rocm_env.
"""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from . import answers, downloads, extensions, hipify

SETTINGS_VARIABLE = "ROCM_ENV_SHIM"

_PATCHES: dict[str, Callable[[Any, dict[str, Any]], None]] = {
    "torch": answers.patch_torch,
    "torch.utils.cpp_extension": answers.patch_cpp_extension,
    "torch.utils.hipify.hipify_python": hipify.patch_hipify,
    "setuptools.command.build_ext": extensions.patch_build_ext,
    "urllib.request": downloads.patch_urllib,
}


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _PATCHES else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _PATCHES[name](module, self._settings)

        loader.exec_module = execute_and_patch
        return spec


def install() -> None:
    if path := os.environ.get(SETTINGS_VARIABLE):
        sys.meta_path.insert(0, _AfterImport(json.loads(Path(path).read_bytes())))
