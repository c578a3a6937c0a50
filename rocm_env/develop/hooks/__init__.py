"""Changes torch and setuptools as they are imported under `rocm-env run`.

Only a project's build is told of a GPU that may not be there. Any other process just has
torch.utils.cpp_extension build for HIP. This is loaded by path, so it imports nothing from rocm_env.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys

TYPE_CHECKING = False  # every Python starts by loading this, and `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_WATCHED = ("setuptools.build_meta", "torch", "torch.utils.cpp_extension", "torch.utils.hipify.hipify_python")


class _Hooks:
    def __init__(self, load_shim: Callable[[], Any]) -> None:
        self._load_shim = load_shim
        self._in_build = any(os.path.basename(word) == "setup.py" for word in sys.orig_argv[1:2])
        self._searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _WATCHED or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)  # through the other finders: the simulator's has one
        finally:
            self._searching.remove(name)
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            self._patch(name, module)

        loader.exec_module = execute_and_patch
        return spec

    def _patch(self, name: str, module: Any) -> None:
        import json

        shim = sys.modules.get("_rocm_env_shim") or self._load_shim()
        with open(os.environ[shim.SETTINGS_VARIABLE], "rb") as handle:
            settings = json.load(handle)
        if name == "setuptools.build_meta":
            self._in_build = True
            importlib.import_module(".editable", __name__).build_outside_the_tree(module)
            shim.downloads.patch_urllib(importlib.import_module("urllib.request"), settings)
        elif name == "torch.utils.cpp_extension":
            shim.answers.patch_cpp_extension(module, settings)
        elif name == "torch.utils.hipify.hipify_python":
            # It would write its results beside the sources, and the compiler ports them anyway.
            module.hipify = lambda *_, **__: {}
        elif self._in_build:
            shim.answers.patch_torch(module, settings)


def install(load_shim: Callable[[], Any]) -> None:
    sys.meta_path.insert(0, _Hooks(load_shim))
