"""The `[build]` table of a recipe's rocm-env.toml."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rocm_env.core.errors import InputError, suggestion
from rocm_env.settings.port import POSED_ARCHS, PortOptions
from rocm_env.settings.recipe_file import FILE_NAME, read_recipe_table

_CHOICES: dict[str, tuple[object, ...]] = {
    "sees": ("auto", "rocm", "both", "cuda"),
    "warp": ("auto", "logical", "hardware"),
    "cuda_arch": POSED_ARCHS,
    "device_code": (True, False),
}


@dataclass(frozen=True)
class BuildSettings:
    sees: str = "auto"
    warp: str = "auto"
    cuda_arch: int | None = None
    device_code: bool = True
    exclude_modules: tuple[str, ...] = ()
    leave_alone: tuple[str, ...] = ()
    left_to_pip: tuple[str, ...] = ()

    def port_options(self) -> PortOptions:
        return PortOptions(self.warp, self.cuda_arch, self.leave_alone)


def _checked(where: str, key: str, value: object) -> object:
    known = [field.name for field in fields(BuildSettings)]
    if key not in known:
        raise InputError(
            f"{where} has the unknown key {key!r}.",
            f"{suggestion(key, known)}The keys are {', '.join(known)}.",
        )
    if key in _CHOICES:
        if not any(value == choice and type(value) is type(choice) for choice in _CHOICES[key]):
            choices = ", ".join(str(choice).lower() for choice in _CHOICES[key])
            raise InputError(f"{where}: {key} cannot be {value!r}.", f"Use one of {choices}.")
        return value
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{where}: {key} must be a list of strings, not {value!r}.")
    return tuple(value)


def read_build_settings(recipe: Path) -> BuildSettings:
    where = f"[build] in {recipe / FILE_NAME}"
    table = read_recipe_table(recipe, "build")
    values: dict[str, Any] = {key: _checked(where, key, value) for key, value in table.items()}
    return BuildSettings(**values)
