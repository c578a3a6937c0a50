"""An NVIDIA GPU's results: xz-compressed text, with a line of hexadecimal words for each case."""

import lzma
from pathlib import Path

FOLDER = Path(__file__).with_name("recorded")
VERSION = "sweep 1"


def write(path, machine, results):
    rows = (" ".join([key, *(f"{word:x}" for word in words)]) for key, words in results.items())
    path.write_bytes(lzma.compress("\n".join([VERSION, machine, *rows]).encode(), preset=9))


def read(name):
    """The GPU and compiler that made the recording, and its results."""
    version, machine, *rows = lzma.decompress((FOLDER / f"{name}.xz").read_bytes()).decode().split("\n")
    assert version == VERSION
    return machine, {key: [int(word, 16) for word in words] for key, *words in map(str.split, rows)}
