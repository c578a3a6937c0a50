"""The variables under which a command builds for HIP, and runs what it has built."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocm_env.compiler.session import Session
from rocm_env.compiler.setup import session_variables
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import GpuTestError
from rocm_env.develop.home import CXX_LIBRARY_FOLDER, open_home
from rocm_env.develop.hooks.editable import BUILDS_FOLDER
from rocm_env.develop.tools import Tools
from rocm_env.project.build_variables import build_variables, views_to_try
from rocm_env.sdk.torch import loads_gpu_libraries
from rocm_env.sdk.variables import offload_archs, sdk_variables
from rocm_env.settings.build import read_build_settings
from rocm_env.targets import Target, detect_gpus

RUNNERS = ("auto", "hardware", "simulator", "none")
_HERE = Path(__file__).parent

log = logging.getLogger(__name__)


def _first_on(name: str, environ: Mapping[str, str], *entries: Path) -> str:
    earlier = environ.get(name, "").split(os.pathsep)
    return os.pathsep.join(dict.fromkeys(filter(None, [*map(str, entries), *earlier])))


def _building(tools: Tools, session: Session, targets: Sequence[Target]) -> dict[str, str]:
    view = views_to_try(Path.cwd(), read_build_settings(Path.cwd()).sees)[0]
    for_projects = build_variables(session, tools.sdk, tools.layout, view, {})
    del for_projects["PYTHONPATH"]
    home = Path(session.folder)
    users_toolchain = os.environ.get("ROCM_ENV_USER_TOOLCHAIN", os.environ.get("CMAKE_TOOLCHAIN_FILE", ""))
    variables = {
        **os.environ,
        **sdk_variables(tools.sdk, targets),
        **for_projects,
        **session_variables(session),
        "HIP_PATH": str(home),
        "HIPCXX": str(home / "llvm/bin/clang++"),
        "CMAKE_TOOLCHAIN_FILE": str(_HERE / "toolchain.cmake"),
        "ROCM_ENV_USER_TOOLCHAIN": users_toolchain,
        "ROCM_ENV_SDK_ROOT": str(tools.sdk.root),
        "PATH": _first_on("PATH", os.environ, home / "bin", tools.python.executable.parent),
        "PIP_USE_PEP517": "1",  # the older way runs setup.py in the user's tree
    }
    if (home / CXX_LIBRARY_FOLDER).is_dir():
        variables["LD_LIBRARY_PATH"] = _first_on("LD_LIBRARY_PATH", os.environ, home / CXX_LIBRARY_FOLDER)
    return variables | {name: os.environ[name] for name in ("MAX_JOBS",) if name in os.environ}


def _simulated(tools: Tools, targets: Sequence[Target], runner: str) -> bool:
    if runner in ("simulator", "none"):
        return runner == "simulator"
    present = {gpu.effective for gpu in detect_gpus() if gpu.visible}
    if not any(present.intersection(target.members) for target in targets):
        obstacle = f"This machine has no {' or '.join(map(str, targets))} GPU."
    elif tools.torch and tools.torch.flavour != "rocm":
        obstacle = f"The torch of {tools.python.executable} is not a ROCm build."
    else:
        return False
    if runner == "hardware":
        raise GpuTestError(obstacle, "Use --runner simulator, or see `rocm-env doctor`.")
    if tools.torch and loads_gpu_libraries(tools.torch.folder):
        log.warning("%s Kernels can be built, but not run.", obstacle)
        return False
    log.warning("%s Kernels run on the simulator, as %s.", obstacle, targets[0].archs[0])
    return True


def develop_environment(tools: Tools, targets: Sequence[Target], runner: str) -> dict[str, str]:
    """The whole environment for a command: this process's, changed."""
    simulated = _simulated(tools, targets, runner)
    session = open_home(tools, offload_archs(targets))
    variables = _building(tools, session, targets)
    if simulated:
        from rocm_env.simulator.environment import simulator_environment

        variables = simulator_environment(
            tools.sdk, tools.prefix, cache_root(), targets[0].archs[0], [session.ir_folder.resolve()],
            python=tools.python.executable, environ=variables,
            libraries=sorted((tools.python.prefix / BUILDS_FOLDER).rglob("*.so")),
        )  # fmt: skip
    return variables | {"PYTHONPATH": _first_on("PYTHONPATH", variables, _HERE / "startup")}
