"""Solves an environment's conda packages. A pin gives way only if it cannot be met, and then says so."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rattler import RepoDataRecord

from rocm_env.conda.pins import Pin, pins_for
from rocm_env.conda.resolver import Resolver, Support
from rocm_env.conda.solving import UnsolvableError, matching_records, new_gateway, solve_records
from rocm_env.core.errors import InputError
from rocm_env.environments.basis import Basis
from rocm_env.environments.nvidia_only import TORCH_FAMILY, pypi_name
from rocm_env.environments.wishes import Change, CondaWish
from rocm_env.settings.tool import Settings
from rocm_env.sources.registries import conda_forge

SIMULATOR_PARTS = ["rocm-env-driver", "rocm-env-sdk", "rocm-env-torch"]
_NO_CUDA = ["cuda-version <0a0", "cudatoolkit <0a0"]
_NO_TORCH = ["pytorch <0a0", "libtorch <0a0"]  # it would overwrite pip's


def pin_of(record: RepoDataRecord) -> Pin:
    return Pin(
        record.name.normalized, str(record.version), str(record.build), bytes(record.sha256 or b"").hex()
    )


def is_compiler(name: str) -> bool:
    """Projects pin these to suit nvcc."""
    return bool(re.match(r"(gcc|gxx|clang|clangxx|sysroot|c-compiler|cxx-compiler|compilers)([-_]|$)", name))


def _loosened(wish: CondaWish) -> Iterator[str]:
    """From the nearest to the pin. A package never goes back to an earlier version."""
    if lowest := re.match(r"(?:==|>=)?((\d+)(?:\.\d+)*)", wish.version):
        yield f"{wish.name} >={lowest[1]},<{int(lowest[2]) + 1}"
        yield f"{wish.name} >={lowest[1]}"
    elif wish.version:
        yield wish.name


class CondaSide:
    """Grows a solution. What is in it stays, as far as later requirements allow."""

    def __init__(self, basis: Basis, settings: Settings, channels: Sequence[str]) -> None:
        self._basis, self._settings, self._gateway = basis, settings, new_gateway()
        forge = conda_forge(settings)
        beside_forge = forge.removesuffix("conda-forge") if forge.endswith("conda-forge") else ""
        self.channels = [
            forge,
            *(name if ":" in name or name[0] == "/" else beside_forge + name for name in channels),
        ]
        self._limits = _NO_CUDA if basis.simulated else _NO_CUDA + _NO_TORCH
        self.specs: list[str] = []
        self.records: list[RepoDataRecord] = []

    def supports(self) -> tuple[Support, ...]:
        """The packages of rocm-env's own that the simulator needs."""
        resolver, variant = Resolver(self._settings, tested=False), self._basis.variant
        return tuple(resolver.support(name, variant) for name in SIMULATOR_PARTS * self._basis.simulated)

    def add(self, specs: Sequence[str], *, within: Sequence[str] = (), first: Sequence[Path] = ()) -> None:
        """Raises UnsolvableError, and then changes nothing. The channels of `first` rank first."""
        self.records = solve_records(
            [*self.specs, *specs],
            [*first, *self.channels],
            constraints=[*self._limits, *within],
            preferred=self.records,
            gateway=self._gateway,
        )
        self.specs += specs

    def tries(self, specs: Sequence[str], *, within: Sequence[str] = ()) -> bool:
        try:
            self.add(specs, within=within)
        except UnsolvableError:
            return False
        return True

    def start(self, installed: Sequence[RepoDataRecord]) -> None:
        """With the packages that builds use, which are in the cache already."""
        needed = [spec for support in self.supports() for spec in support.recipe.specs("run")]
        python = self._basis.python
        specs = [
            f"python {python}.*",
            f"python_abi {python}.* *_cp{python.replace('.', '')}",
            "pip",
            "setuptools",
        ]
        self.add([*specs, *needed], within=[pin.spec() for pin in pins_for(self._basis.variant)])
        self.specs += [pin_of(each).spec() for each in self.records if each.name.normalized == "pytorch"]
        self.records = list({each.name.normalized: each for each in (*self.records, *installed)}.values())
        self.add([])

    def builds_of(self, name: str) -> list[RepoDataRecord]:
        return [each for channel in self.channels for each in matching_records(name, channel, self._gateway)]

    def needs_torch(self, name: str) -> bool:
        newest = max(self.builds_of(name), key=lambda record: record.version, default=None)
        return bool(newest and any(pypi_name(each.split()[0]) in TORCH_FAMILY for each in newest.depends))

    def take(self, wishes: Sequence[CondaWish], changes: list[Change], *, may_loosen: str) -> list[CondaWish]:
        """Returns those that cannot be had. `may_loosen` is why a pin may move, or empty if none may."""
        if not wishes or self.tries([wish.spec for wish in wishes]):
            return []
        if len(wishes) > 1:
            halves = (wishes[: len(wishes) // 2], wishes[len(wishes) // 2 :])
            return [left for half in halves for left in self.take(half, changes, may_loosen=may_loosen)]
        (wish,) = wishes
        for spec in _loosened(wish) if (may_loosen or wish.build) and not is_compiler(wish.name) else ():
            if self.tries([spec]):
                reason = f"conda-forge has no build of that version {may_loosen or 'that fits the rest'}"
                changes.append(
                    Change(wish.place, wish.text, f"{wish.name} {self.version_of(wish.name)}", reason)
                )
                return []
        return [wish]

    def explain(self, wish: CondaWish) -> InputError:
        reason = "No channel has such a package."
        try:
            if self.builds_of(wish.name):
                self.add([wish.spec])
        except UnsolvableError as error:
            reason = "\n".join(error.message.splitlines()[:12])
        return InputError(
            f"{wish.place}: {wish.text} cannot be installed. {reason}", "Change or remove that line."
        )

    def version_of(self, name: str) -> str:
        return next((str(each.version) for each in self.records if each.name.normalized == name), "")

    def python_packages(self) -> dict[str, str]:
        """Versions, by PyPI's names."""
        chosen = (each for each in self.records if any(spec.split()[0] == "python" for spec in each.depends))
        return {pypi_name(each.name.normalized): str(each.version) for each in chosen}
