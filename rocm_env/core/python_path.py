"""Makes this package importable in another Python, without the rest of its site-packages."""

from __future__ import annotations

import os
from pathlib import Path

from rocm_env.core.digests import tree_digest, value_digest
from rocm_env.core.files import staged_directory
from rocm_env.core.system import WINDOWS, link

CACHE_PART = "simulator"  # the folder of the cache for all that tests need


def prepend(environment: dict[str, str], name: str, *paths: Path) -> None:
    environment[name] = os.pathsep.join(filter(None, [*map(str, paths), environment.get(name)]))


def package_link_folder(cache: Path) -> Path:
    package = Path(__file__).resolve().parents[1]
    key = tree_digest(package) if WINDOWS else value_digest(package)  # a copy does not follow edits
    folder = cache / CACHE_PART / f"link-{key}"
    if not folder.is_dir():
        with staged_directory(folder) as staging:
            link(staging / package.name, package)
    return folder
