"""The user's defaults: `[tool.rocm-env]` in pixi.toml or pyproject.toml, under ROCM_ENV_* variables."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rocm_env.core.errors import InputError, suggestion
from rocm_env.core.text import read_toml

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    recipes: tuple[str, ...] = ()
    gfx: tuple[str, ...] = ()
    python: tuple[str, ...] = ()
    torch: tuple[str, ...] = ()
    channel: str = "channel"
    conda_forge: str = ""
    debian_mirror: str = ""
    sdk: str = "auto"
    sdk_channel: str = ""
    rocm_index: str = ""
    torch_from: str = ""
    backend: str = "auto"
    cache_limit: str = "20G"


_DEFAULTS = {field.name.replace("_", "-"): field.default for field in fields(Settings)}
_FROM_ENVIRONMENT = (
    "conda-forge",
    "debian-mirror",
    "cache-limit",
    "sdk",
    "sdk-channel",
    "rocm-index",
    "torch-from",
    "backend",
)


def _checked(path: Path, key: str, value: object) -> str | tuple[str, ...]:
    if key not in _DEFAULTS:
        raise InputError(
            f"{path}: [tool.rocm-env] has the unknown key {key!r}.",
            f"{suggestion(key, _DEFAULTS)}The keys are {', '.join(_DEFAULTS)}.",
        )
    takes_list = isinstance(_DEFAULTS[key], tuple)
    items = value if takes_list and isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        # A bare 3.10 is the number 3.1 by now, so it cannot be mended here.
        raise InputError(f"{path}: {key} must be text, not {value!r}.", "Put each value in quotes.")
    texts = tuple(str(item).strip() for item in items)
    return texts if takes_list else texts[0]


def _table(folder: Path) -> dict[str, Any]:
    for path in (folder / "pixi.toml", folder / "pyproject.toml"):
        tools = read_toml(path).get("tool") if path.is_file() else None
        if not isinstance(tools, dict) or "rocm-env" not in tools:
            continue
        table = tools["rocm-env"]
        if not isinstance(table, dict) or table.pop("format", FORMAT) != FORMAT:
            raise InputError(f"{path}: [tool.rocm-env] is not a table of format {FORMAT}.")
        return {key: _checked(path, key.replace("_", "-"), value) for key, value in table.items()}
    return {}


def load_settings(folder: Path | None = None) -> Settings:
    values = {key.replace("-", "_"): value for key, value in _table(folder or Path.cwd()).items()}
    for name in (key.replace("-", "_") for key in _FROM_ENVIRONMENT):
        if value := os.environ.get(f"ROCM_ENV_{name.upper()}", "").strip():
            values[name] = value
    return Settings(**values)
