"""Gives a CPU build of torch a `cuda` device. This package runs inside the simulated process."""
