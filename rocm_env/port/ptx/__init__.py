"""The PTX language: its syntax, and the instructions that are translated.

The porter predicts refusals from this, and `compiler.ptx` translates by it. Standard library only.
"""
