"""Takes what needs an NVIDIA GPU out of a list of requirements."""

from __future__ import annotations

import functools
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from rocm_env.core.text import read_toml
from rocm_env.environments.wishes import Change, CondaWish, Option, PipWish
from rocm_env.scaffold.dependencies import pypi_projects

TORCH_FAMILY = ("torch", "torchvision", "torchaudio")
_CUDA_TAG = re.compile(r"\+[\w.]*(?:cu\d|cuda|cpu)[\w.]*")
_INDEX_OF_OTHER_TORCH = re.compile(
    r"(?<![a-z])cu\d\d|cuda|nvidia|/whl/(?:cpu|nightly|rocm|torch[-_])|torch\d"
)
# conda-forge stands for these.
_REPLACED_CHANNEL = re.compile(
    r"(?:^|/)(defaults|main|anaconda|nvidia|pytorch[\w-]*|pyg|rapidsai|xformers)(/|$)"
)

SomeWish = TypeVar("SomeWish", CondaWish, PipWish)


@functools.cache
def _table() -> dict[str, Any]:
    return read_toml(Path(__file__).with_suffix(".toml"))


def pypi_name(conda_name: str) -> str:
    known = pypi_projects() | _table()["on_pypi"]
    return str(known.get(canonicalize_name(conda_name), canonicalize_name(conda_name)))


def why_unwanted(name: str) -> str:
    """Empty for a package that may be installed."""

    def is_in(key: str) -> bool:
        return any(fnmatchcase(canonicalize_name(name), pattern) for pattern in _table()[key])

    if is_in("part_of_torch"):
        return "it belongs to another build of torch"
    is_for_nvidia = name in _table()["replaced"] or (is_in("dropped") and not is_in("kept"))
    return "it is for NVIDIA GPUs only" if is_for_nvidia else ""


def _without_cuda_build(wish: PipWish) -> PipWish:
    file = wish.link.partition("#")[0].rpartition("/")[2].replace("%2B", "+").replace("%2b", "+")
    try:
        name, version, _, _ = parse_wheel_filename(file)
    except InvalidWheelFilename:
        pass
    else:
        if name in TORCH_FAMILY or re.search(r"(?<![a-z])cu\d\d", wish.link):
            wish = replace(wish, name=name, specifier=f"=={version.public}", link="", hashes=())
    extras = tuple(extra for extra in wish.extras if not re.search(r"cuda|cu\d\d|^gpu$", extra))
    specifier = _CUDA_TAG.sub("", wish.specifier)
    return replace(
        wish, specifier=specifier, extras=extras, hashes=wish.hashes * (specifier == wish.specifier)
    )


def for_amd(wish: SomeWish, changes: list[Change]) -> SomeWish | None:
    """The wish, another in its place, or None. Changes to torch's versions are told once they are known."""
    if other := _table()["replaced"].get(wish.name):
        changes.append(
            Change(wish.place, wish.text, other, f"{why_unwanted(wish.name)}; this runs on the CPU")
        )
        return type(wish)(wish.place, other, other)
    if reason := why_unwanted(wish.name):
        changes.append(Change(wish.place, wish.text, "", reason))
        return None
    if isinstance(wish, PipWish) and (plain := _without_cuda_build(wish)) != wish:
        if plain.name not in TORCH_FAMILY:
            changes.append(Change(wish.place, wish.text, plain.spec, "that build is not for ROCm"))
        return plain
    return wish


def usable_options(options: list[Option], changes: list[Change]) -> list[Option]:
    kept = []
    for option in options:
        asked = f"{option.name} {option.value}"
        if option.name == "channel" and _REPLACED_CHANNEL.search(option.value):
            changes.append(
                Change(option.place, asked, "conda-forge", "the environment is built on conda-forge")
            )
        elif "://" in option.value and _INDEX_OF_OTHER_TORCH.search(option.value):
            changes.append(Change(option.place, asked, "", "it serves builds for CUDA or for another torch"))
        elif not (option.name == "channel" and re.search(r"(^|/)(conda-forge|nodefaults)/?$", option.value)):
            kept.append(option)
    return kept
