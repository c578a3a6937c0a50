"""AMD's own HIP run time, which hardware and the emulator need."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from rocm_env.core.errors import GpuTestError, SdkError
from rocm_env.core.python_path import prepend
from rocm_env.gputest.runners.interface import Subject
from rocm_env.project.torch_layout import find_torch
from rocm_env.sdk import Sdk, find_sdk
from rocm_env.sdk.torch import loads_gpu_libraries
from rocm_env.simulator.environment import add_cuda_device


def installed_rocm(subject: Subject) -> Sdk | None:
    """The default SDK has only link stubs, so this looks past it."""
    if subject.builder.sdk.kind != "default":
        return subject.builder.sdk
    environ = {
        name: value for name, value in subject.environ.items() if name not in ("PREFIX", "CONDA_PREFIX")
    }
    with suppress(SdkError):
        sdk = find_sdk(python=subject.python, environ=environ)
        return sdk if sdk.kind != "default" else None
    return None


def hip_library(subject: Subject) -> Path | None:
    sdk = installed_rocm(subject)
    return sdk.hip_library if sdk else None


def real_environment(subject: Subject) -> tuple[dict[str, str], str]:
    """The variables for running over the real run time, and a remark for the record.

    A ROCm torch brings its own. A CPU torch gets the simulator's `cuda` device, with tensors in host memory.
    """
    environment = {
        name: value for name, value in subject.environ.items() if not name.startswith("ROCM_ENV_SIM_")
    }
    torch = find_torch(subject.python)
    if torch and loads_gpu_libraries(torch):
        return environment, ""
    library = hip_library(subject)
    if library is None:
        raise GpuTestError(
            "There is no HIP run time to drive the device with.",
            "Install ROCm and set ROCM_PATH, or test in a ROCm torch with --torch-from.",
        )
    prepend(environment, "LD_LIBRARY_PATH", library.parent)
    if torch is None:
        return environment, ""
    add_cuda_device(environment, subject.builder, subject.python, subject.libraries)
    return environment, ", with torch's own operators on the CPU"
