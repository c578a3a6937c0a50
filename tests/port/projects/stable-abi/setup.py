"""The shape of recent torch libraries: the stable ABI, an include root and shared headers."""

from pathlib import Path

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

use_rocm = torch.backends.cuda.is_built() and torch.version.hip is not None
use_cuda = torch.backends.cuda.is_built() and torch.version.hip is None
sources, flags = ["src/libsignal/cpu/peak.cpp"], ["-DTORCH_TARGET_VERSION=0x020a000000000000"]
if use_cuda or use_rocm:
    sources.append("src/libsignal/gpu/peak.cu")

setup(
    name="stable-signal",
    version="1.0",
    license="MIT",
    packages=["stable_signal"],
    package_dir={"": "src"},
    ext_modules=[
        (CUDAExtension if use_cuda or use_rocm else CppExtension)(
            "stable_signal.libsignal",
            sources,
            include_dirs=[Path(__file__).resolve().parent / "src"],
            extra_compile_args={"cxx": flags, "nvcc": [*flags, "-DUSE_CUDA"]},
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True)},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
