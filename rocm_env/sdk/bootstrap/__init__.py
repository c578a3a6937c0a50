"""Makes the contents of the default SDK and of the ROCm headers for a CPU torch. Run by their recipes.

These scripts import nothing else of rocm-env, so that no other edit rebuilds those packages.
"""
