"""CUDA's device API over edge inputs, compared with an NVIDIA GPU's results. See docs/device-api.md."""
