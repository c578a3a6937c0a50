"""The user's defaults: `[tool.rocm-env]` in pixi.toml or pyproject.toml, under ROCM_ENV_* variables."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocm_env.core.errors import InputError
from rocm_env.core.text import read_toml
from rocm_env.settings.model import ONE_OR_MORE, TEXT, read_table, setting

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    recipes: tuple[str, ...] = setting(ONE_OR_MORE, (), "What `build` builds when nothing is named")
    gfx: tuple[str, ...] = setting(ONE_OR_MORE, (), "As `--gfx`")
    python: tuple[str, ...] = setting(ONE_OR_MORE, (), "As `--python`")
    torch: tuple[str, ...] = setting(ONE_OR_MORE, (), "As `--torch`")
    channel: str = setting(TEXT, "channel", "The channel's directory")
    conda_forge: str = setting(TEXT, "", "A mirror; by default that of your conda or pixi settings")
    debian_mirror: str = setting(TEXT, "", "By default that of your apt settings")
    sdk: str = setting(TEXT, "auto", "As `--sdk`")
    sdk_channel: str = setting(TEXT, "", "A conda channel that holds the default SDK")
    rocm_index: str = setting(TEXT, "", "The index of AMD's wheels")
    torch_index: str = setting(TEXT, "", "The index of ROCm torch wheels, for `env`")
    torch_from: str = setting(TEXT, "", "As `--torch-from`")
    backend: str = setting(TEXT, "auto", "As `--backend`")
    cache_limit: str = setting(TEXT, "20G", "The size to which a build prunes the cache")


FROM_ENVIRONMENT = (
    "conda_forge",
    "debian_mirror",
    "cache_limit",
    "sdk",
    "sdk_channel",
    "rocm_index",
    "torch_index",
    "torch_from",
    "backend",
)


def _from_file(folder: Path) -> Settings:
    for path in (folder / "pixi.toml", folder / "pyproject.toml"):
        tools = read_toml(path).get("tool") if path.is_file() else None
        names = (
            [name for name in tools if name.lower().replace("_", "-") == "rocm-env"]
            if isinstance(tools, dict)
            else []
        )
        if not tools or not names:
            continue
        if len(names) > 1:
            raise InputError(f"{path} has both [tool.{names[0]}] and [tool.{names[1]}].", "Merge the two.")
        table = tools[names[0]]
        if not isinstance(table, dict) or table.pop("format", FORMAT) != FORMAT:
            raise InputError(f"{path}: [tool.rocm-env] is not a table of format {FORMAT}.")
        return read_table(Settings, table, name=f"tool.{names[0]}", file=path, separator="-")
    return Settings()


def load_settings(folder: Path | None = None) -> Settings:
    variables: dict[str, Any] = {
        name: value
        for name in FROM_ENVIRONMENT
        if (value := os.environ.get(f"ROCM_ENV_{name.upper()}", "").strip())
    }
    return replace(_from_file(folder or Path.cwd()), **variables)
