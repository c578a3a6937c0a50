"""Sorts Python requirements into wheels, extensions and what is left out, and resolves the wheels."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from packaging.version import Version

from rocm_env.core.errors import InputError
from rocm_env.environments.basis import Basis
from rocm_env.environments.nvidia_only import TORCH_FAMILY, for_amd, why_unwanted
from rocm_env.environments.projects import Project, open_project, recipe_project, requirements_of
from rocm_env.environments.releases import allowed_versions, nearest_with_wheel, releases_of
from rocm_env.environments.uv import PipPin, Resolution, Uv
from rocm_env.environments.wishes import Change, PipWish

_FAILED_BUILD = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")


class PipSide:
    def __init__(self, basis: Basis, uv: Uv, changes: list[Change], notes: list[str]) -> None:
        self._basis, self._uv, self._changes, self._notes = basis, uv, changes, notes
        self._releases = cache(lambda name: releases_of(name, uv.places))
        self._unwanted: set[str] = set()
        self._seen: set[str] = set()
        self.projects: dict[str, Project] = {}
        self.wishes: list[PipWish] = []

    def add(self, wishes: Iterable[PipWish]) -> None:
        """Projects come first, since one may be what another wish names."""
        applying = (wish for wish in wishes if wish.applies_to(self._basis.python))
        usable = [kept for wish in applying if (kept := for_amd(wish, self._changes))]
        more: list[PipWish] = []
        for wish in usable:
            if wish.link and not wish.link.partition("#")[0].endswith(".whl"):
                more += self._take(project := self._opened(wish), wish.extras)
                if wish.editable and wish.text != "." and (project.is_extension or not project.editable):
                    reason = (
                        "`rocm-env run` is for editing an extension"
                        if project.is_extension
                        else "it is no folder"
                    )
                    self._changes.append(Change(wish.place, wish.text, "an ordinary install", reason))
            else:
                is_file = os.path.isabs(wish.link)
                self.wishes.append(replace(wish, link=Path(wish.link).as_uri()) if is_file else wish)
        if more:
            self.add(more)

    def _opened(self, wish: PipWish) -> Project:
        try:
            return open_project(wish.link, name=wish.name, editable=wish.editable)
        except InputError as error:
            raise InputError(f"{wish.place}: {error.message}", error.remedy) from None

    def _take(self, project: Project, extras: tuple[str, ...] = ()) -> list[PipWish]:
        if self.projects.setdefault(project.name, project) is not project:
            return []
        return requirements_of(project, extras)

    def _take_if_extension(self, name: str, version: str, *, is_named: bool) -> bool:
        """A pure wheel that only another package asks for is taken as it is."""
        if name in self._seen:
            return False
        self._seen.add(name)
        if (recipe := recipe_project(name)) and Version(recipe.version) == Version(version):
            self._take(recipe)
            return True
        release = self._releases(name).get(Version(version))
        if release is None or (release.is_pure and not is_named):
            return False
        if not release.has_source:
            if not release.is_pure:
                self._notes.append(f"{name} {version} has no source on the index. Its wheel may need CUDA.")
            return False
        if (project := open_project(f"pypi:{name}=={version}")).is_extension:
            self.add(self._take(project))
        return project.is_extension

    def _take_recipes(self) -> None:
        """A recipe's release is taken wherever it is allowed: it is known to build."""
        for name in sorted({wish.name for wish in self.wishes} - {*self.projects, *TORCH_FAMILY}):
            if recipe := recipe_project(name):
                alike = [wish for wish in self.wishes if wish.name == name]
                together = replace(alike[0], specifier=",".join(wish.specifier for wish in alike))
                if together.allows(recipe.version):
                    self._take(recipe)
                elif versions := allowed_versions(together, self._releases(name)):
                    self._take_if_extension(name, str(versions[-1]), is_named=True)

    def move_old_pins(self, reason: str) -> None:
        for at, wish in enumerate(self.wishes):
            is_capped = re.search("==|~=|<", wish.specifier) and wish.name not in (
                *self.projects,
                *TORCH_FAMILY,
            )
            if not is_capped or wish.link or recipe_project(wish.name):
                continue
            if version := nearest_with_wheel(wish, self._releases(wish.name), self._basis.python):
                self.wishes[at] = moved = replace(wish, specifier=f"=={version}", hashes=())
                self._changes.append(Change(wish.place, wish.text, moved.spec, f"it has no wheel {reason}"))

    def _explained(self, error: InputError) -> InputError:
        said = error.message.partition("\n")[2]
        named = [
            wish for wish in self.wishes if re.search(rf"(?<![\w-]){re.escape(wish.name)}(?![\w-])", said)
        ]
        places = "; ".join(f"{wish.place}: {wish.text}" for wish in named)
        message = f"The Python requirements cannot be met together:\n{said}"
        return InputError(message, f"See {places}." if places else "")

    def _look_at(self, resolution: Resolution, rocm: Mapping[str, PipPin]) -> bool:
        """Whether the resolution has anything that is not to be installed from a wheel."""
        named, is_changed = {wish.name for wish in self.wishes}, False
        for pin in (pin for pin in resolution.pins.values() if pin.name not in rocm):
            if reason := why_unwanted(pin.name):
                users = ", ".join(sorted(resolution.users[pin.name]))
                self._changes.append(Change(users, pin.name, "", reason))
                self._unwanted.add(pin.name)
                is_changed = True
            elif pin.version and (recipe_project(pin.name) or pin.name in resolution.users.get("torch", ())):
                is_changed |= self._take_if_extension(pin.name, pin.version, is_named=pin.name in named)
        return is_changed

    def resolve(
        self, rocm: Mapping[str, PipPin], constraints: Sequence[str], preferred: Mapping[str, str]
    ) -> Resolution:
        """`rocm` are the ROCm torch's own packages. Without them, torch is conda's."""
        while True:
            self._take_recipes()
            provided = {*self.projects, *self._unwanted, *(set(TORCH_FAMILY) - set(rocm))}
            try:
                resolution = self._uv.resolve(
                    [*(wish.spec for wish in self.wishes), *(name for name in TORCH_FAMILY if name in rocm)],
                    self._basis.python,
                    constraints=constraints,
                    overrides=[pin.requirement for pin in rocm.values()],
                    provided=provided,
                    preferred=preferred,
                )
            except InputError as error:
                # An extension's setup.py imports torch, so it cannot even tell the resolver what it requires.
                failed = _FAILED_BUILD.search(" ".join(error.message.split()))
                if failed and self._take_if_extension(failed[1], failed[2], is_named=True):
                    continue
                raise self._explained(error) from None
            if not self._look_at(resolution, rocm):
                return self._with_own_hashes(resolution)

    def _with_own_hashes(self, resolution: Resolution) -> Resolution:
        given = {
            wish.name: wish.hashes for wish in self.wishes if wish.hashes and wish.name not in TORCH_FAMILY
        }
        pins = {
            name: replace(pin, hashes=given.get(name, pin.hashes)) for name, pin in resolution.pins.items()
        }
        return replace(resolution, pins=pins)
