"""On PYTHONPATH during a build, so that every Python that it starts gets the shim."""

import importlib.util
import sys
from pathlib import Path

# Under a name of its own, because this Python may have no rocm_env, or another.
spec = importlib.util.spec_from_file_location(
    "_rocm_env_shim", Path(__file__).parent.parent / "shim/__init__.py"
)
assert spec and spec.loader
shim = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(shim)
shim.install()
