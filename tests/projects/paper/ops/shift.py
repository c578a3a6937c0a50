"""Compiles its kernel at import."""

import os
from pathlib import Path

from torch.utils.cpp_extension import load

_module = load(
    "shift",
    [str(Path(__file__).with_name("shift.cu"))],
    extra_cuda_cflags=[f"-DSTEP={os.environ.get('STEP', '1')}", "-gencode", "arch=compute_70,code=sm_70"],
)


def shift(x):
    """Each of 64 values gets that of a neighbour in its warp."""
    _module.shift(x.data_ptr())
    return x
