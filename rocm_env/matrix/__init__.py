"""Multiplies recipes by variant files into cells, and takes each cell to the channel."""
