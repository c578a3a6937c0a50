"""The variables under which a project's build sees a ROCm torch and a GPU."""

from __future__ import annotations

import json
import os
from pathlib import Path

from rocm_env.compiler.main import NVCC_VERSION
from rocm_env.compiler.session import Session
from rocm_env.frameworks.torch_layout import TorchLayout
from rocm_env.frameworks.torch_shim import SETTINGS_VARIABLE
from rocm_env.sdk import Sdk

VIEWS = ("both", "rocm", "cuda")


def torch_variables(session: Session, sdk: Sdk, layout: TorchLayout, *, sees: str = "both") -> dict[str, str]:
    """`sees` says which toolkits setup.py is shown. What it builds is HIP in any case."""
    settings = {
        "home": session.folder,
        "archs": session.archs,
        "hip": sdk.hip_version if sees != "cuda" else None,
        "cuda": NVCC_VERSION if sees != "rocm" else None,
        "hip_version": sdk.hip_version,
        "rocm": sdk.rocm_version,
        "include_dirs": [str(folder) for folder in layout.include_dirs],
        "plain": not session.precompile,
    }
    search = [str(Path(__file__).with_name("startup")), os.environ.get("PYTHONPATH", "")]
    return {
        SETTINGS_VARIABLE: json.dumps(settings),
        "PYTHONPATH": os.pathsep.join(filter(None, search)),
        "TORCH_DONT_CHECK_COMPILER_ABI": "1",
        "FORCE_CUDA": "1",
        **({"CUDA_HOME": session.folder} if sees != "rocm" else {}),
    }
