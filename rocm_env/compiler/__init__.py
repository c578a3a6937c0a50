"""The compiler wrapper: what a project's build calls as `nvcc`, `hipcc` or `c++`."""
