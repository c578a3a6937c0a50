"""Makes the headers and link stubs of a ROCm torch from conda-forge's CPU torch.

Usage: python -m rocm_env.sdk.bootstrap.torch PREFIX, run by the Python that has that torch.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import io
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from rocm_env.sdk.bootstrap.stubs import write_stub

# Where each folder of headers lies in torch's source tree, which decides how its hipify names the result.
SOURCE_PLACES = {"ATen": "aten/src/ATen", "THC": "aten/src/THC", "c10": "c10", "torch": "torch"}
UNCHANGED = ("caffe2", "fmt", "pybind11", "sleef.h", "tensorpipe")
TRANSLATED = (
    "c10/cuda/*",
    "aten/src/ATen/cuda/*",
    "aten/src/ATen/native/cuda/*",
    "aten/src/ATen/native/*/cuda/*",
    "aten/src/THC/*",
    "torch/csrc/*cuda*",
    "torch/csrc/*CUDA*",
    "torch/csrc/inductor/*",
    "torch/csrc/stable/*",
    "torch/headeronly/*",
)
LEFT_ALONE = ("*/torch/headeronly/macros/*", "*/resource_strings.h")

# What torch's own ROCm build generates, or still ships for old extensions.
ADDED = {
    "c10/hip/impl/hip_cmake_macros.h": "#pragma once\n#define C10_HIP_BUILD_SHARED_LIBS\n",
    "ATen/hip/HIPConfig.h": (
        "#pragma once\n#define AT_CUDNN_ENABLED() 0\n#define AT_CUSPARSELT_ENABLED() 0\n"
        "#define AT_HIPSPARSELT_ENABLED() 0\n#define AT_ROCM_ENABLED() 1\n#define AT_MAGMA_ENABLED() 0\n"
    ),
    "THH/THHAtomics.cuh": "#pragma once\n#include <ATen/hip/Atomic.cuh>\n",
    "THH/THHDeviceUtils.cuh": "#pragma once\n#include <ATen/hip/DeviceUtils.cuh>\n",
}


def _torch_folder() -> Path:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{sys.executable} has no torch.")
    return Path(spec.origin).parent


def _hipify(tree: Path) -> None:
    sys.path.insert(0, str(_torch_folder() / "utils"))  # hipify stands alone, and torch is slow to import
    with contextlib.redirect_stdout(io.StringIO()):
        importlib.import_module("hipify.hipify_python").hipify(
            project_directory=str(tree),
            output_directory=str(tree),
            includes=[f"{tree}/{pattern}" for pattern in TRANSLATED],
            ignores=LEFT_ALONE,
            hip_clang_launch=True,
        )


def make_torch(prefix: Path) -> None:
    root, installed = prefix / "lib/rocm-env-torch", Path(sys.prefix, "include")
    include = root / "include"
    shutil.copytree(_torch_folder() / "include", include)
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        places = {
            name: Path(scratch, at) for name, at in SOURCE_PLACES.items() if (installed / name).exists()
        }
        for name, place in places.items():
            shutil.copytree(installed / name, place)
        _hipify(Path(scratch))
        for name, place in places.items():
            shutil.rmtree(include / name, ignore_errors=True)
            place.rename(include / name)
    for path in (installed / name for name in UNCHANGED):
        if path.is_dir():
            shutil.copytree(path, include / path.name, dirs_exist_ok=True)
        elif path.exists():
            shutil.copyfile(path, include / path.name)
    for name, text in ADDED.items():
        if not (include / name).exists():
            (include / name).parent.mkdir(parents=True, exist_ok=True)
            (include / name).write_text(text)
    # conda writes this build's own prefix into torch's record of its flags, which would change every digest.
    flags = include / "caffe2/core/macros.h"
    flags.write_text(flags.read_text().replace(sys.prefix, "PREFIX"))
    # Device passes of every Python read this one's headers, so that they can share their results.
    shutil.copytree(sysconfig.get_path("include"), root / "device-python")
    (root / "lib").mkdir()
    for soname in ("libc10_hip.so", "libtorch_hip.so"):
        write_stub(root / "lib" / soname, soname, {})


if __name__ == "__main__":
    make_torch(Path(sys.argv[1]))
