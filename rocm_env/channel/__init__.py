"""The channel that packages are installed from."""
