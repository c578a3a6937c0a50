"""Errors, settings, running programs and atomic files. Standard library only."""
