"""Translates the textual LLVM IR of an AMDGPU kernel into instructions for the executor."""
