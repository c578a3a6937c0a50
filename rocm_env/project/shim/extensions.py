"""Steps in where setuptools knows all the extensions and has compiled none."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import windows
from .hipify import original_of
from .shared import paths

_GPU_SUFFIXES = (".cu", ".hip")


def patch_build_ext(module: Any, settings: dict[str, Any]) -> None:
    stock_finalize, stock_run = module.build_ext.finalize_options, module.build_ext.run

    def finalize_options(self: Any) -> None:
        _leave_out(self.distribution, settings["exclude_modules"])
        stock_finalize(self)

    def run(self: Any) -> None:
        if settings["compiled_list"]:
            _check(self.extensions or [], settings)
        stock_run(self)

    def build_extensions(self: Any) -> None:
        windows.patch_compiler(self.compiler, settings["home"])
        stock_build(self)

    stock_build = module.build_ext.build_extensions
    module.build_ext.finalize_options, module.build_ext.run = finalize_options, run
    module.build_ext.build_extensions = build_extensions


def _leave_out(distribution: Any, patterns: list[str]) -> None:
    extensions = distribution.ext_modules or []
    if hasattr(distribution, "rocm_env_left_out"):
        return
    distribution.rocm_env_left_out = True
    for pattern in patterns:
        if not any(fnmatchcase(extension.name, pattern) for extension in extensions):
            names = ", ".join(extension.name for extension in extensions)
            sys.exit(f"error: exclude_modules has {pattern}, but the project's modules are {names}.")
    extensions[:] = [item for item in extensions if not any(fnmatchcase(item.name, p) for p in patterns)]


def _check(extensions: list[Any], settings: dict[str, Any]) -> None:
    """Tells the build step what is to be compiled, and stops here if that cannot end well."""
    if not all(extension.sources for extension in extensions):
        return  # another build system does the work
    root = settings["root"]
    files = [
        original_of(os.path.realpath(source)) for extension in extensions for source in extension.sources
    ]
    sources = sorted({paths.relative_or_absolute(path, root) for path in files})
    Path(settings["compiled_list"]).write_text(json.dumps(sources))
    if not set(sources).isdisjoint(settings["refused"]):
        sys.exit("error: some of these sources cannot work under HIP.")
    if settings["needs_gpu_source"] and not any(name.endswith(_GPU_SUFFIXES) for name in sources):
        sys.exit("error: none of the project's extensions has a GPU source.")
    if not set(sources) <= set(settings["known"]):
        subprocess.run(settings["port_generated"], check=True)
