"""Finds AMD's HIP run time, which may be installed without any SDK around it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from rocm_env.core.machine import system_root
from rocm_env.sdk.candidates import candidates
from rocm_env.sdk.layout import DEFAULT_SDK_FOLDER, runtime_in
from rocm_env.sdk.pythons import Interpreter


def find_hip_runtime(python: Interpreter, environ: Mapping[str, str], hip_major: str = "") -> Path | None:
    """The libamdhip64 of that major version, or of any. The default SDK's link stub never counts."""
    roots = [each.root for each in candidates(None, python, environ) if each.root]
    roots += [python.prefix, system_root(environ) / "usr/local"]
    found = (runtime_in(root, hip_major) for root in roots if not root.match(DEFAULT_SDK_FOLDER))
    folders = (Path(entry) for entry in environ.get("LD_LIBRARY_PATH", "").split(os.pathsep) if entry)
    # A cluster's modules name ROCm this way alone. Ours, the simulator's, has no HSA run time beside it.
    beside_hsa = (folder for folder in folders if any(folder.glob("libhsa-runtime64.so*")))
    by_path = (
        path for folder in beside_hsa for path in folder.glob(f"libamdhip64.so.{hip_major or '[0-9]'}")
    )
    return next(filter(None, found), None) or next(by_path, None)
