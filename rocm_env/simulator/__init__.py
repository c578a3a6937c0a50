"""Runs HIP programs on the CPU, from the LLVM IR of their device code.

translator/    turns a kernel's IR into a list of wave-wide instructions, on its first launch
executor/      runs those instructions (C++)
runtime/       stands in for libamdhip64 (C++)
torch_device/  gives a CPU torch a `cuda` device (C++ and Python)
"""
