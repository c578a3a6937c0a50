"""Gives PyPI requirements their conda names, and asks conda-forge which of those it has."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from rocm_env.conda.solving import BadSpecError, UnsolvableError, new_gateway, solve_records
from rocm_env.core.cache import cache_root
from rocm_env.core.checked_json import read_checked, write_checked
from rocm_env.core.digests import value_digest
from rocm_env.core.text import read_toml

ANSWER_LIFE_SECONDS = 24 * 3600
_PYTHONS = ("3.10", "3.12", "3.14")
_TORCHES = ("pytorch", "libtorch")


@cache
def _tables() -> dict[str, dict[str, str]]:
    return read_toml(Path(__file__).with_name("conda_names.toml"))


def conda_projects() -> dict[str, str]:
    """conda-forge's names for PyPI's projects, where they differ."""
    return _tables()["projects"] | _tables()["variants"]


def pypi_projects() -> dict[str, str]:
    """PyPI's names for conda-forge's packages, where they differ."""
    return {canonicalize_name(conda): pypi for pypi, conda in _tables()["projects"].items()}


def requirement_for_module(module: str) -> str:
    return _tables()["modules"].get(module, module.strip("_"))


def applicable(texts: Iterable[str]) -> list[Requirement]:
    """The requirements that hold on this system for some supported Python, with no extra asked for."""
    requirements = []
    for text in texts:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue
        machines = ({"python_version": v, "python_full_version": f"{v}.0", "extra": ""} for v in _PYTHONS)
        if not requirement.marker or any(map(requirement.marker.evaluate, machines)):
            requirements.append(requirement)
    return requirements


def _spellings(requirement: Requirement) -> list[str]:
    name = canonicalize_name(requirement.name)
    known = conda_projects().get(name)
    return [known] if known else list(dict.fromkeys([name, name.replace("-", "_"), requirement.name.lower()]))


def _constraint(requirement: Requirement) -> str:
    parts = (
        f"{'==' if part.operator == '===' else part.operator}{part.version}" for part in requirement.specifier
    )
    return ",".join(sorted(part.removeprefix("==") if part.endswith("*") else part for part in parts))


class CondaNames:
    """`own` are the packages that recipes here build, which are taken before conda-forge's.

    A package counts only if it can be installed, under the `pins` of the build that is to follow.
    """

    def __init__(self, channel: str, own: Collection[str], pins: Sequence[str] = ()) -> None:
        self._channel, self._own, self._pins = channel, own, pins
        self._gateway = new_gateway()

    def _installed_with(self, spec: str) -> set[str]:
        try:
            records = solve_records([spec], [self._channel], constraints=self._pins, gateway=self._gateway)
        except (UnsolvableError, BadSpecError):
            return set()
        return {record.name.normalized for record in records}

    def _ask(self, spec: str) -> Mapping[str, bool]:
        path = cache_root() / "conda-names" / f"{value_digest(self._channel, spec, self._pins)}.json"
        if (kept := read_checked(path)) and time.time() - path.stat().st_mtime < ANSWER_LIFE_SECONDS:
            return dict(kept)
        names = self._installed_with(spec)
        answer = {"exists": bool(names), "needs_torch": not names.isdisjoint(_TORCHES)}
        write_checked(path, answer)
        return answer

    def is_own(self, module: str) -> bool:
        return canonicalize_name(module) in self._own

    def spec(self, requirement: Requirement) -> str | None:
        for name in _spellings(requirement):
            spec = f"{name} {_constraint(requirement)}".strip()
            if name in self._own or self._ask(spec)["exists"]:
                return spec
        return None

    def needs_torch(self, spec: str) -> bool:
        """Whether installing it would put conda-forge's torch over the user's ROCm one."""
        name = spec.partition(" ")[0]
        return name not in self._own and self._ask(spec)["needs_torch"]
