"""Copies a channel's packages to where users install from."""
