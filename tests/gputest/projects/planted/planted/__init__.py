import ctypes
import os
from pathlib import Path

KERNEL_FAULTS = [
    "none", "lanes32", "lanes64", "no_barrier", "off_by_one", "stray_read", "partial_barrier", "endless",
    "assertion", "unzeroed", "large_block", "assembly",
]  # fmt: skip
PLANTED = os.environ.get("PLANTED", "none")

if PLANTED == "import_error":
    raise ImportError("planted")
if os.environ.get("PLANTED_WITH_TORCH"):  # as an extension of torch's, the library needs torch's loaded
    import torch  # noqa: F401
_library = ctypes.CDLL(str(next(Path(__file__).parent.glob("kernels*.so"))))


def sum_of_squares(values, fault=PLANTED):
    if fault == "cpu_fallback":
        return sum(value * value for value in values)
    if fault == "host_crash":
        ctypes.string_at(8)
    number = KERNEL_FAULTS.index(fault) if fault in KERNEL_FAULTS else 0
    return _library.sum_of_squares((ctypes.c_int * len(values))(*values), len(values), number)
