"""Writes recipes, pixi workspaces and feedstocks."""
