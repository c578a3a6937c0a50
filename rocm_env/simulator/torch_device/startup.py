"""Steps in when a simulated process imports torch."""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

TORCH_VARIABLE = "ROCM_ENV_SIM_TORCH"
PROBLEMS_VARIABLE = "ROCM_ENV_SIM_PROBLEMS"  # the library that has the functions of runtime/problems.h


class TorchFinder:
    """Loads the device's library before torch, and adapts torch.cuda after it."""

    def __init__(self) -> None:
        self._settings = json.loads(os.environ[TORCH_VARIABLE])
        self._searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "torch" or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if not (spec and spec.origin and spec.loader):
            return None
        if os.path.realpath(os.path.dirname(spec.origin)) != os.path.realpath(self._settings["torch"]):
            raise ImportError(
                f"The simulator was set up for {self._settings['torch']}, not for {spec.origin}."
            )
        execute = spec.loader.exec_module

        def execute_with_device(module: ModuleType) -> None:
            # torch's own loading puts the libraries that it depends on, such as MKL, in the global scope.
            ctypes.CDLL(os.path.join(self._settings["torch"], "lib/libtorch_global_deps.so"), os.RTLD_GLOBAL)
            ctypes.CDLL(os.environ[PROBLEMS_VARIABLE], os.RTLD_GLOBAL)
            *_, library = (ctypes.CDLL(each) for each in self._settings["libraries"])
            if self._settings["gaps"]:
                ctypes.CDLL(self._settings["gaps"], os.RTLD_GLOBAL)
            execute(module)
            from rocm_env.simulator.torch_device.cuda_module import adapt_torch

            adapt_torch(library, self._settings["hip"], self._settings["rocm"])

        spec.loader.exec_module = execute_with_device  # type: ignore[method-assign]
        return spec


def install() -> None:
    if TORCH_VARIABLE in os.environ:
        sys.meta_path.insert(0, TorchFinder())
