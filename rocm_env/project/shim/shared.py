"""The modules of rocm_env.core that the shim uses. They are loaded by path, as the shim itself is."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

_core = sys.modules["_rocm_env_core"] = ModuleType("_rocm_env_core")
_core.__path__ = [str(Path(__file__).parents[2] / "core")]
paths: Any = importlib.import_module("_rocm_env_core.paths")
response_files: Any = importlib.import_module("_rocm_env_core.response_files")
