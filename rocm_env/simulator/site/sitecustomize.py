"""Python imports this at start-up, because the simulator's environment puts this folder on its path."""

import glob
import importlib.machinery
import importlib.util
import os
import sys

from rocm_env.simulator.torch_device.startup import install

install()
if _last_site := os.environ.get("ROCM_ENV_LAST_SITE"):
    sys.path.append(_last_site)
    for _start_up in glob.glob("_rocm_env_loads_*.pth", root_dir=_last_site):  # only a site's own are run
        importlib.import_module(_start_up.removesuffix(".pth"))

# This module hides the installation's own, which must run too.
_here = os.path.dirname(os.path.realpath(__file__))
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != _here]
_spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _spec and _spec.loader:
    _spec.loader.exec_module(importlib.util.module_from_spec(_spec))
