"""Finds recipes and variant files: the current folder's first, then those that come with rocm-env."""

from __future__ import annotations

from pathlib import Path

import rocm_env

BUNDLED = Path(rocm_env.__file__).resolve().parent.parent


def _search(relative: str, pattern: str) -> list[Path]:
    """In rising order of priority."""
    return [path for root in (BUNDLED, Path.cwd()) for path in sorted((root / relative).glob(pattern))]


def recipe_folders() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in _search("recipes", "*/recipe.yaml")}


def variant_files(axis: str) -> dict[str, Path]:
    """The files of `gfx`, `python`, `torch` or `pins`, by name without the suffix."""
    suffixes = (".tsv",) if axis == "pins" else (".yaml", ".yml")
    return {path.stem: path for path in _search(f"variants/{axis}", "[!.]*") if path.suffix in suffixes}
