"""The folders inside a project that are never its source: those of tools, environments and earlier builds.

Editable installs take a copy of this file, so it imports nothing from rocm_env.
"""

from __future__ import annotations

import os

TOOL_FOLDERS = frozenset(
    {
        ".eggs",
        ".git",
        ".hg",
        ".ipynb_checkpoints",
        ".mypy_cache",
        ".nox",
        ".pixi",
        ".pytest_cache",
        ".ruff_cache",
        ".svn",
        ".tox",
        "__pycache__",
        "node_modules",
    }
)
# What marks a folder as an environment, a CMake build, a conda channel or a cache.
_MARKERS = (
    "pyvenv.cfg",
    "conda-meta",
    "CMakeCache.txt",
    "noarch/repodata.json",
    "linux-64/repodata.json",
    "win-64/repodata.json",
    "label/simulator/noarch/repodata.json",
    "CACHEDIR.TAG",
)


def is_not_source(folder: str | os.PathLike[str]) -> bool:
    """Whether to skip a folder that lies inside a project. Do not ask it of the project's own root."""
    name = os.path.basename(folder)
    if name in TOOL_FOLDERS or not os.access(folder, os.R_OK | os.X_OK):
        return True
    if any(os.path.exists(os.path.join(folder, marker)) for marker in _MARKERS):
        return True
    if name not in ("build", "dist") or not os.path.isdir(folder):
        return False
    # A package or a folder of scripts may have either name, so it goes by what setuptools leaves there.
    held = os.listdir(folder)
    if name == "dist":
        return all(each.endswith((".whl", ".tar.gz", ".zip", ".egg", ".gitignore")) for each in held)
    return any(each.startswith(("lib.", "temp.", "bdist.")) and "-" in each for each in held)
