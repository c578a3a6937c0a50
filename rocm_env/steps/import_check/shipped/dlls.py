"""On Windows, Python finds an extension's DLLs only in folders that it has been told of."""

import os
import sys
from importlib.machinery import PathFinder

_added: dict[str, object] = {}


def add_dll_folders() -> None:
    """Those of torch and of the ROCm wheels, so that the package loads before `import torch` too."""
    if sys.platform != "win32" or _added:
        return
    for package, name in (("torch", "lib"), ("_rocm_sdk_core", "bin"), ("_rocm_sdk_libraries", "bin")):
        spec = PathFinder.find_spec(package)
        folder = os.path.join(os.path.dirname(spec.origin), name) if spec and spec.origin else ""
        if os.path.isdir(folder):
            _added[folder] = os.add_dll_directory(folder)
