"""What torch needs in order to build an extension for ROCm."""
