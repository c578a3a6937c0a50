"""AMD's own HIP run time, which hardware and the emulator need."""

from __future__ import annotations

from pathlib import Path

from rocm_env.core.python_path import prepend
from rocm_env.gputest.runners.interface import Subject, UnfitError
from rocm_env.project.torch_layout import find_torch
from rocm_env.sdk import torch as installed_torch
from rocm_env.sdk.candidates import candidates
from rocm_env.sdk.layout import DEFAULT_SDK_FOLDER
from rocm_env.sdk.pythons import inspect_python
from rocm_env.sdk.runtime import find_hip_runtime
from rocm_env.sdk.torch import loads_gpu_libraries
from rocm_env.sdk.torch_processors import torch_processors
from rocm_env.simulator.environment import add_cuda_device


def rocm_roots(subject: Subject) -> list[Path]:
    """Of the installed SDKs, the one built with first. The default SDK has nothing that runs a GPU."""
    found = (
        each.root
        for each in candidates(None, inspect_python(subject.python), subject.environ)
        if not each.fault
    )
    roots = dict.fromkeys([subject.builder.sdk.root, *filter(None, found)])
    return [root for root in roots if not root.match(DEFAULT_SDK_FOLDER)]


def _hip_major(subject: Subject) -> str:
    return subject.builder.sdk.hip_version.partition(".")[0]


def hip_library(subject: Subject) -> Path | None:
    if subject.builder.sdk.kind != "default":
        return subject.builder.sdk.hip_library
    return find_hip_runtime(inspect_python(subject.python), subject.environ, _hip_major(subject))


def torch_is_on_the_cpu(subject: Subject) -> bool:
    """Then the GPU works on tensors in host memory."""
    torch = find_torch(subject.python)
    return torch is not None and not loads_gpu_libraries(torch)


def processors_that_torch_lacks(subject: Subject, processors: set[str]) -> set[str]:
    """torch's own operators would fail on these, and the package would be blamed. Only `auto` minds."""
    torch = installed_torch.find_torch(inspect_python(subject.python)) if subject.automatic else None
    served = torch_processors(torch, subject.builder.cache) if torch and torch.flavour == "rocm" else set()
    return processors - served if served else set()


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
        raise UnfitError(
            f"There is no HIP runtime (libamdhip64.so.{_hip_major(subject)}) to drive the device with.",
            "Install ROCm's runtime in /opt/rocm or name it in ROCM_PATH, or use a ROCm torch: --torch-from.",
        )
    prepend(environment, "LD_LIBRARY_PATH", library.parent)
    if torch is None:
        return environment, ""
    add_cuda_device(environment, subject.builder, subject.python, subject.libraries)
    return environment, ", with torch's own operators on the CPU"
