"""On PYTHONPATH during a build, so that every Python that it starts gets the torch shim."""

import runpy
from pathlib import Path

runpy.run_path(str(Path(__file__).parent.parent / "torch_shim.py"))["install"]()
