"""Build unmodified CUDA extensions for ROCm."""

__version__ = "0.1.0"
