"""Kernels that a project compiles as it runs, through torch's `load` and `load_inline` or tvm-ffi's."""
