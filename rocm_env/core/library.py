"""Finds recipes and variant files: the current folder's first, then those that come with rocm-env."""

from __future__ import annotations

from pathlib import Path

BUNDLED = Path(__file__).resolve().parents[2]


def bundled(kind: str) -> Path:
    """The folder of `recipes` or `variants`. Installed or in a checkout, it lies beside rocm_env."""
    installed = BUNDLED / f"rocm_env_{kind}"
    return installed if installed.is_dir() else BUNDLED / kind


def _search(kind: str, pattern: str) -> list[Path]:
    """In rising order of priority."""
    return [path for folder in (bundled(kind), Path.cwd() / kind) for path in sorted(folder.glob(pattern))]


def recipe_folders() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in _search("recipes", "*/recipe.yaml")}


def variant_files(axis: str) -> dict[str, Path]:
    """The files of `gfx`, `python`, `torch` or `pins`, by name without the suffix."""
    suffixes = (".tsv",) if axis == "pins" else (".yaml", ".yml")
    return {path.stem: path for path in _search("variants", f"{axis}/[!.]*") if path.suffix in suffixes}
