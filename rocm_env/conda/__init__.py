"""Solving, installing, pins, rattler-build and rocm-env's own support packages."""
