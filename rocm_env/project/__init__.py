"""Sets up and runs a project's own build, for ROCm."""
