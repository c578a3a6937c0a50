"""What an index has of a project: which releases can be installed here, and which have a source."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from packaging import tags
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from rocm_env.environments.wishes import PipWish
from rocm_env.sources.downloads import pypi_files
from rocm_env.sources.pip_settings import PipSettings


@dataclass
class Release:
    has_source: bool = False
    wheels: set[tags.Tag] = field(default_factory=set)

    @property
    def is_pure(self) -> bool:
        return any(tag.platform == "any" for tag in self.wheels)

    def has_wheel_for(self, python: str) -> bool:
        version = tuple(map(int, python.split(".")))
        ours = {*tags.cpython_tags(version), *tags.compatible_tags(version)}
        return not self.wheels.isdisjoint(ours)


def releases_of(name: str, places: PipSettings) -> dict[Version, Release]:
    found: dict[Version, Release] = defaultdict(Release)
    for file in pypi_files(name, [], places):
        with suppress(ValueError):  # an egg, an installer, or a version from before there were rules
            if file.name.endswith(".whl"):
                project, version, _, wheel_tags = parse_wheel_filename(file.name)
            else:
                (project, version), wheel_tags = parse_sdist_filename(file.name), frozenset()
            if project == name:
                found[version].wheels |= wheel_tags
                found[version].has_source |= not wheel_tags
    return dict(found)


def allowed_versions(wish: PipWish, releases: dict[Version, Release]) -> list[Version]:
    """The best last."""
    allowed = (version for version in releases if wish.allows(str(version)))
    return sorted(allowed, key=lambda version: (not version.is_prerelease, version))


def nearest_with_wheel(wish: PipWish, releases: dict[Version, Release], python: str) -> Version | None:
    """The first later release with a wheel for this Python, if the wish allows only ones for others."""
    allowed = allowed_versions(wish, releases)
    if any(releases[version].has_wheel_for(python) for version in allowed):
        return None
    if not any(releases[version].wheels for version in allowed):
        return None
    later = (version for version in releases if version > allowed[-1] and not version.is_prerelease)
    return min((version for version in later if releases[version].has_wheel_for(python)), default=None)
