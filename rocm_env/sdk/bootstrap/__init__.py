"""Makes the contents of the default SDK and of the ROCm headers for a CPU torch. Run by their recipes."""
