"""Python imports this at start-up, because the simulator's environment puts this folder on its path."""

import importlib.machinery
import importlib.util
import os
import sys

from rocm_env.simulator.torch_device.startup import install

install()
if _last_site := os.environ.get("ROCM_ENV_LAST_SITE"):
    sys.path.append(_last_site)

# This module hides the installation's own, which must run too.
_here = os.path.dirname(os.path.realpath(__file__))
sys.path[:] = [path for path in sys.path if os.path.realpath(path) != _here]
_spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
if _spec and _spec.loader:
    _spec.loader.exec_module(importlib.util.module_from_spec(_spec))
