"""What a target is, and the table of the known ones."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from rocm_env.core.errors import InputError
from rocm_env.core.text import read_toml

_TABLE = read_toml(Path(__file__).with_name("targets.toml"))
PROCESSORS: list[str] = _TABLE["processors"]
FEATURES: dict[str, list[str]] = _TABLE["features"]
GENERICS: dict[str, list[str]] = _TABLE["generics"]
FAMILIES: dict[str, list[str]] = _TABLE["families"]
GROUPS: dict[str, list[str]] = _TABLE["groups"]
PRODUCTS: dict[str, list[str]] = _TABLE["products"]
INTEGRATED: list[str] = _TABLE["integrated"]

# The generation in decimal, then the minor version and the stepping as one hexadecimal digit each.
PROCESSOR = re.compile(r"gfx([6-9]|1[0-9])([0-9a-f])([0-9a-f])(-strict)?")
GENERIC = re.compile(r"gfx(9|1[0-9])(-[0-9])?-generic")
FIRST_WAVE32_GENERATION = 10


class Target(NamedTuple):
    """What one package is built for: a processor, a generic target or a family."""

    name: str
    archs: tuple[str, ...]  # the values for --offload-arch
    members: tuple[str, ...]  # the processors that it runs on
    wavefront: int

    @property
    def label(self) -> str:
        """The name as it may stand in a package's name or build string."""
        switched = re.sub(r":(\w+)([+-])", lambda f: f"_{f[1]}{'on' if f[2] == '+' else 'off'}", self.name)
        return switched.replace("-", "_").lower()

    def as_json(self) -> dict[str, object]:
        return {
            "name": self.name,
            "wavefront": self.wavefront,
            "label": self.label,
            "archs": list(self.archs),
            "members": list(self.members),
            "selectors": [f"rocm-{member}" for member in self.members],
        }

    def __str__(self) -> str:
        return self.name


def without_features(arch: str) -> str:
    return arch.partition(":")[0]


def generation(arch: str) -> int:
    name = without_features(arch)
    match = PROCESSOR.fullmatch(name) or GENERIC.fullmatch(name)
    if not match:
        raise InputError(f"{arch} is not the name of an AMD GPU processor.")
    return int(match[1])


def wavefront(arch: str) -> int:
    return 32 if generation(arch) >= FIRST_WAVE32_GENERATION else 64


def members(arch: str) -> tuple[str, ...]:
    """The processors that run a code object for `arch`; none for a generic target that the table lacks."""
    name = without_features(arch)
    return tuple(GENERICS.get(name, ())) if GENERIC.fullmatch(name) else (name.removesuffix("-strict"),)


def isa_version(processor: str) -> str:
    """gfx90a is 9.0.10."""
    match = PROCESSOR.fullmatch(without_features(processor))
    if not match:
        raise InputError(f"{processor} is not a single processor, so it has no ISA version.")
    return f"{match[1]}.{int(match[2], 16)}.{int(match[3], 16)}"


def processor_name(major: int, minor: int, stepping: int) -> str:
    return f"gfx{major}{minor:x}{stepping:x}"
