"""Tells a failure of the package from one that only shows what the machine or the simulator lacks."""

from __future__ import annotations

import re

from rocm_env.gputest.journal import CANNOT_SIMULATE

_LACKING_IN_A_CPU_TORCH = {
    r"No module named 'triton|TritonMissing|working triton installation|0 active drivers": "Triton",
    r"DispatchStub: missing CUDA kernel": "one of torch's own GPU kernels",
    r"module 'torch\._C' has no attribute '_cuda": "this part of torch.cuda",
}
# The modules of other stacks for NVIDIA's GPUs.
NVIDIA_MODULES = (
    "cupy",
    "cupyx",
    "pynvml",
    "nvidia_smi",
    "pycuda",
    "tensorrt",
    "cuda",
    "nvidia",
    "cudf",
    "cuml",
)
_OTHER_STACK = re.compile(
    rf"No module named '({'|'.join(NVIDIA_MODULES)}|numba_cuda)['.]"
    r"|^(numba)(?:_cuda)?\.[\w.]*\.(?:CudaSupportError|NvvmSupportError)"
    r"|^(pynvml)[\w.]*\.NVMLError_(?:LibraryNotFound|DriverNotLoaded)"
    r"|^(cupy)\w*\.[\w.]*: cudaError(?:InsufficientDriver|NoDevice)"
    r"|No such file or directory: '(nvidia-smi)'",
    re.MULTILINE,
)
_NO_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable"
    r"|getaddrinfo failed|NameResolutionError|Tunnel connection failed"
)


def lacking_in_simulator(error: str) -> str:
    """The reason to skip a test that raised `error`, or nothing."""
    if repeated := re.search(
        f"{CANNOT_SIMULATE}.*", error
    ):  # a fixture's error is raised for each of its tests
        return repeated[0]
    lacking = (what for pattern, what in _LACKING_IN_A_CPU_TORCH.items() if re.search(pattern, error))
    return next((CANNOT_SIMULATE + what for what in lacking), "")


def lacking_on_machine(error: str) -> str:
    """The same, on any runner."""
    if found := _OTHER_STACK.search(re.sub(r"(?m)^E +", "", error)):
        return f"it needs {found[found.lastindex or 0]}, which runs only on NVIDIA's GPUs"
    return "it needs the network" if _NO_NETWORK.search(error) else ""


def is_about_torch(reason: str) -> bool:
    """Whether a skip is for something of torch's, and so says nothing about the package's own kernels."""
    return reason.removeprefix(CANNOT_SIMULATE) in _LACKING_IN_A_CPU_TORCH.values()
