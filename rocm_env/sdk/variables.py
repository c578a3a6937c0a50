"""The variables from which torch, tvm-ffi, CMake and clang learn of an SDK and its targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocm_env.sdk.description import Sdk

if TYPE_CHECKING:
    from rocm_env.targets import Target


def offload_archs(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(arch for target in targets for arch in target.archs))


def sdk_variables(sdk: Sdk, targets: Sequence[Target] = ()) -> dict[str, str]:
    """For a stock build with the SDK's own compiler. Nothing is ported, and PATH is left alone."""
    variables = {
        **dict.fromkeys(("ROCM_HOME", "ROCM_PATH", "HIP_PATH"), str(sdk.root)),
        "HIP_PLATFORM": "amd",
        "HIP_CLANG_PATH": str(sdk.clang.parent),
        "HIP_DEVICE_LIB_PATH": str(sdk.bitcode_dir),
        "HIPCXX": str(sdk.clang),
        "TVM_FFI_GPU_BACKEND": "hip",
    }
    if archs := offload_archs(targets):
        # Spaces are the one separator that both torch and tvm-ffi take.
        variables["PYTORCH_ROCM_ARCH"] = variables["TVM_FFI_ROCM_ARCH_LIST"] = " ".join(archs)
    return variables
