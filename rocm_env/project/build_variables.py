"""The variables under which a project's build sees a GPU, its toolkit and a torch that is made for both."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from rocm_env.compiler.main import NVCC_VERSION
from rocm_env.compiler.session import Session
from rocm_env.core.files import write_json
from rocm_env.project.shim import SETTINGS_VARIABLE
from rocm_env.project.torch_layout import TorchLayout
from rocm_env.sdk import Sdk

_HERE = Path(__file__).parent
_KNOWS_ROCM = re.compile(rb"version\.hip|ROCM_HOME|IS_HIP_EXTENSION|[\"']hip[\"']")
_READS_VARIABLE = re.compile(r"""(?:getenv|environ\.get|environ)\s*[(\[]\s*["'](\w+)["']""")
_FORCE_BUILD = re.compile(r"""["'](\w*FORCE_BUILD\w*)["'][^\n]{0,40}?==\s*["'](\w+)["']""")


def _setup_script(project: Path) -> bytes:
    return (project / "setup.py").read_bytes() if (project / "setup.py").is_file() else b""


def views_to_try(project: Path, sees: str) -> list[str]:
    """The toolkits to show a build, in turn, until it gives GPU code. What it builds is HIP in any case."""
    if sees != "auto":
        return [sees]
    return ["rocm", "both", "cuda"] if _KNOWS_ROCM.search(_setup_script(project)) else ["both", "cuda"]


def _cmake_variables(session: Session, layout: TorchLayout | None) -> dict[str, str]:
    torch = {
        "ROCM_ENV_TORCH_ROOT": str(layout.package_dir),
        "ROCM_ENV_TORCH_VERSION": layout.version.partition("+")[0],
        "ROCM_ENV_TORCH_INCLUDES": ";".join(map(str, layout.include_dirs)),
    } if layout else {}  # fmt: skip
    return {
        **torch,
        "CMAKE_TOOLCHAIN_FILE": str(_HERE / "cmake/toolchain.cmake"),
        "CMAKE_BUILD_PARALLEL_LEVEL": str(session.jobs * 2),
        "CUDACXX": f"{session.folder}/bin/nvcc",
        "ROCM_ENV_CUDA_VERSION": f"{NVCC_VERSION}.0",
        "ROCM_ENV_FRONT": session.folder,
        # A project's own ccache would hand back objects without the IR that the front keeps.
        "CCACHE_DISABLE": "1",
    }


def build_variables(
    session: Session, sdk: Sdk, layout: TorchLayout | None, view: str, for_shim: Mapping[str, object]
) -> dict[str, str]:
    settings = Path(session.folder, "shim.json")
    write_json(
        settings,
        {
            "exclude_modules": [],
            "ported": [],
            "compiled_list": "",
            **for_shim,
            "root": session.source_root,
            "home": session.folder,
            "archs": session.archs,
            "hip": sdk.hip_version if view != "cuda" else None,
            "cuda": NVCC_VERSION if view != "rocm" else None,
            "hip_version": sdk.hip_version,
            "rocm": sdk.rocm_version,
            "include_dirs": [str(folder) for folder in layout.include_dirs] if layout else [],
            "plain": not session.precompile and not session.windows,
        },
    )
    script = _setup_script(Path(session.source_root)).decode(errors="replace")
    return {
        **dict(_FORCE_BUILD.findall(script)),
        **_cmake_variables(session, layout),
        **({"CUDA_HOME": session.folder, "FORCE_CUDA": "1"} if view != "rocm" else {}),
        SETTINGS_VARIABLE: str(settings),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_HERE / "startup"), os.environ.get("PYTHONPATH")])),
        "PYTHONDONTWRITEBYTECODE": "1",
        "TORCH_DONT_CHECK_COMPILER_ABI": "1",
        "TVM_FFI_GPU_BACKEND": "hip",
    }


def switches_of(project: Path) -> list[str]:
    """The variables that its setup.py reads, and that by their names may turn a GPU build on."""
    names = _READS_VARIABLE.findall(_setup_script(project).decode(errors="replace"))
    ours = ("CUDA_HOME", "FORCE_CUDA", "TORCH_CUDA_ARCH_LIST")
    return sorted({name for name in names if re.search("CUDA|GPU|OPS|EXT", name) and name not in ours})
