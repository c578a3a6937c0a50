"""`softmax_(matrix)` replaces each row of a float32 matrix with its softmax, on the GPU."""

from pathlib import Path

import tvm_ffi

_library = tvm_ffi.load_module(str(Path(__file__).with_name("libkernels.so")))
softmax_ = _library.softmax_
