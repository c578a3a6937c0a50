"""Reads rocm-env.toml, the optional file beside a recipe that steers its build and test steps."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rocm_env.core.errors import InputError, suggestion
from rocm_env.core.text import read_toml

FILE_NAME = "rocm-env.toml"
FORMAT = 1
TABLES = ("build", "test")


def read_recipe_table(folder: Path, name: str) -> dict[str, Any]:
    """The `build` or `test` table, which is empty when the file or the table is absent."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    document = read_toml(path)
    if (version := document.pop("format", None)) != FORMAT:
        raise InputError(
            f"{path} has no format line."
            if version is None
            else f"{path} has the unknown format {version!r}.",
            f"This rocm-env reads files that begin with `format = {FORMAT}`.",
        )
    for key, value in document.items():
        if key not in TABLES or not isinstance(value, dict):
            raise InputError(
                f"{path} has the unknown entry {key!r}.", f"{suggestion(key, TABLES)}Use [build] and [test]."
            )
    table: dict[str, Any] = document.get(name, {})
    return table
