"""Tells conda's solver the machine's AMD GPU, under the names of the draft CEP for them."""

import os

from conda import plugins

from .machine import visible_gpus


@plugins.hookimpl
def conda_virtual_packages():
    gpus = visible_gpus()
    largest = ".".join(map(str, gpus[0])) if gpus else ""
    arch = os.environ.get("CONDA_OVERRIDE_AMDGPU_ARCH", largest).strip()
    if arch and os.environ.get("CONDA_OVERRIDE_AMDGPU") != "":
        yield plugins.CondaVirtualPackage("amdgpu", "0", "0")
        yield plugins.CondaVirtualPackage("amdgpu_arch", arch, "0")
