"""Runs a package's GPU tests on hardware, an emulator or the simulator, and records what ran."""
