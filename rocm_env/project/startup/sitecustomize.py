"""On PYTHONPATH during a build and under `rocm-env run`, so that every Python they start gets the hooks."""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

_HERE = os.path.dirname(os.path.abspath(__file__))

# This module hides any other of its name, such as the simulator's or Debian's, which must run too.
sys.path[:] = [entry for entry in sys.path if os.path.normcase(entry) != os.path.normcase(_HERE)]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))

# Under a name of its own, because this Python may have no rocm_env, or another.
_package = sys.modules["_rocm_env"] = ModuleType("_rocm_env")
_package.__path__ = [os.path.dirname(os.path.dirname(_HERE))]
importlib.import_module("_rocm_env.project.hooks").install()
