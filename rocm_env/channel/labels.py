"""Labels: small channels inside the channel, for packages that a solver must take only when asked.

A solver takes whatever makes a request solvable. So a package that would let a CPU torch in, or
would hide conda-forge's, is kept where the user has to name it: CHANNEL/label/NAME.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from rocm_env.channel.local import Channel

SIMULATOR, PIP_TORCH = "simulator", "pip-torch"
LABELS = (SIMULATOR, PIP_TORCH)
MAIN = ""


def label_of(file_name: str) -> str:
    name, _, build = file_name.removesuffix(".conda").rsplit("-", 2)
    if name.startswith(("rocm-gfx", "rocm-torch-")) and "simulator" in (name + build):
        return SIMULATOR
    return PIP_TORCH if name == "pytorch" and build.startswith("external_") else MAIN


def label_path(label: str) -> str:
    return f"label/{label}" if label else ""


def place_of(package: Path) -> str:
    """Where in a channel the package goes."""
    return f"{label_path(label_of(package.name))}/{package.parent.name}/{package.name}".lstrip("/")


def repair_with_labels(root: Path) -> None:
    for label in (*LABELS, MAIN):
        Channel(root / label_path(label)).repair()


def add_with_labels(root: Path, packages: Iterable[Path]) -> None:
    packages = list(packages)
    for label in (*LABELS, MAIN):
        if chosen := [package for package in packages if label_of(package.name) == label]:
            Channel(root / label_path(label)).add(chosen)
