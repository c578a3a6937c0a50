"""Makes torch answer a setup.py as a machine with a GPU and its toolkit would. For build processes only.

It is loaded by path into any Python that the build starts, so it imports nothing from rocm_env.
"""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import json
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

SETTINGS_VARIABLE = "ROCM_ENV_TORCH_SHIM"
CAPABILITY = (8, 0)

Settings = dict[str, Any]


def _patch_torch(torch: Any, settings: Settings) -> None:
    torch.version.hip, torch.version.cuda = settings["hip"], settings["cuda"]
    torch.version.rocm = settings["rocm"] if settings["hip"] else None
    major, minor = CAPABILITY
    device = SimpleNamespace(
        name=settings["archs"][0], gcnArchName=settings["archs"][0], major=major, minor=minor
    )
    torch.cuda.is_available = lambda: True
    torch.cuda.device_count = lambda: 1
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_capability = lambda *_, **__: CAPABILITY
    torch.cuda.get_device_properties = lambda *_, **__: device
    torch.cuda.get_device_name = lambda *_, **__: device.name


def _patch_cpp_extension(module: Any, settings: Settings) -> None:
    home = settings["home"]
    module.IS_HIP_EXTENSION, module.ROCM_HOME, module.HIP_HOME = True, home, None
    module.ROCM_VERSION = tuple(int(part) for part in settings["hip_version"].split(".")[:2])
    module.CUDA_HOME = home if settings["cuda"] else None
    module.include_paths = lambda *_, **__: [*settings["include_dirs"], f"{home}/include"]
    stock_extension = module.CUDAExtension

    def cuda_extension(name: str, sources: Sequence[Any], *args: Any, **kwargs: Any) -> Any:
        # The tree is ported already, so torch's hipify is kept away from it.
        hipify: Any = importlib.import_module("torch.utils.hipify.hipify_python")
        stock_hipify, hipify.hipify = hipify.hipify, lambda *_, **__: {}
        try:
            extension = stock_extension(name, sources, *args, **kwargs)
        finally:
            hipify.hipify = stock_hipify
        extension.sources = list(dict.fromkeys(os.path.relpath(source) for source in sources))
        return extension

    module.CUDAExtension = cuda_extension
    builder = module.BuildExtension
    builder._hipify_compile_flags = lambda *_: None  # it would turn the project's -DUSE_CUDA into -DUSE_HIP
    if not settings["plain"]:
        stock_init = builder.__init__
        # Without ninja, files are compiled one after another.
        builder.__init__ = lambda self, *args, **kwargs: stock_init(
            self, *args, **{**kwargs, "use_ninja": True}
        )


_PATCHES: dict[str, Callable[[Any, Settings], None]] = {
    "torch": _patch_torch,
    "torch.utils.cpp_extension": _patch_cpp_extension,
}


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, settings: Settings) -> None:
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
    if text := os.environ.get(SETTINGS_VARIABLE):
        sys.meta_path.insert(0, _AfterImport(json.loads(text)))
