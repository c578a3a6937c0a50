"""A recipe, rendered for one variant: what it needs and what it is made from."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rocm_env.conda.frozen_recipe import FrozenRecipe, freeze
from rocm_env.conda.rattler_build import render
from rocm_env.core.digests import tree_digest, value_digest
from rocm_env.core.errors import InputError
from rocm_env.core.not_source import TOOL_FOLDERS
from rocm_env.settings.tool import Settings
from rocm_env.sources.downloads import debian_folder, fetch_debian, fetch_pypi, pypi_folder


def spec_name(spec: str) -> str:
    return re.split(r"[\s=<>!~\[]", spec.strip(), maxsplit=1)[0].lower()


def _specs(requirements: Mapping[str, Any], sections: Iterable[str]) -> list[str]:
    # The other items are pins on packages that are listed anyway.
    return [item for section in sections for item in requirements.get(section, []) if isinstance(item, str)]


@dataclass(frozen=True)
class Recipe:
    folder: Path
    rendered: dict[str, Any]

    @classmethod
    def load(cls, folder: Path, variant: Mapping[str, str]) -> Recipe:
        outputs = render(folder, variant)
        if len(outputs) != 1:
            raise InputError(
                f"{folder / 'recipe.yaml'} gives {len(outputs)} packages for one cell.",
                "Give it one output, no `skip` for this cell, and single-valued variants.",
            )
        if not outputs[0]["package"]["name"]:
            raise InputError(f"{folder / 'recipe.yaml'} has an empty package name.")
        return cls(folder, outputs[0])

    @property
    def name(self) -> str:
        return str(self.rendered["package"]["name"])

    @property
    def version(self) -> str:
        return str(self.rendered["package"]["version"])

    def specs(self, *sections: str) -> list[str]:
        """Requirements of the `build`, `host`, `run` and `test` environments."""
        found = _specs(self.rendered.get("requirements", {}), sections)
        for test in self.rendered.get("tests", []) if "test" in sections else []:
            found += _specs(test.get("requirements", {}), ("build", "run"))
        return found

    @cached_property
    def frozen(self) -> FrozenRecipe:
        """What is handed to rattler-build, so that an edit during the build changes nothing."""
        return freeze(self.folder, self.rendered)

    @cached_property
    def digest(self) -> str:
        """Covers all that the build reads. rocm-env's own recipes read only their folders and sources."""
        if self.rendered.get("extra", {}).get("rocm-env-role") != "support":
            return self.frozen.digest
        local = [source["path"] for source in self.rendered.get("source", []) if "path" in source]
        return value_digest([tree_digest(self.folder / path, TOOL_FOLDERS) for path in (".", *local)])

    def fetch_sources(self, settings: Settings) -> None:
        """Put the sources that come from a registry where the rendered recipe looks for them."""
        pypi, debian = f"{pypi_folder().as_uri()}/", f"{debian_folder().as_uri()}/"
        for source in self.rendered.get("source", []):
            urls = source.get("url", [])
            urls = [urls] if isinstance(urls, str) else urls
            others = [url for url in urls if not url.startswith((pypi, debian))]
            for url in urls:
                if not url.startswith((pypi, debian)):
                    continue
                if "sha256" not in source:
                    raise InputError(f"{self.name}'s source {url.rpartition('/')[2]} has no sha256.")
                if url.startswith(debian):
                    fetch_debian(unquote(url.removeprefix(debian)), source["sha256"], settings, others)
                    continue
                parts = unquote(url.removeprefix(pypi)).split("/")
                if len(parts) != 3 or parts[0] != parts[1][:1]:
                    raise InputError(f"{self.name}'s PyPI source must have the form INITIAL/PROJECT/FILE.")
                fetch_pypi(parts[1], parts[2], source["sha256"], others)
