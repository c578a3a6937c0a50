"""On PYTHONPATH under `rocm-env run`, so that every Python that it starts gets the hooks."""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

_HERE = os.path.dirname(os.path.abspath(__file__))


def _load(name: str, folder: str) -> ModuleType:
    """Under a name of its own, because this Python may have no rocm_env, or another."""
    spec = importlib.util.spec_from_file_location(name, os.path.join(_HERE, folder, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


# This module hides any other of its name, such as the simulator's, which must run too.
sys.path[:] = [entry for entry in sys.path if entry != _HERE]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))

_load("_rocm_env_hooks", "../hooks").install(lambda: _load("_rocm_env_shim", "../../project/shim"))
