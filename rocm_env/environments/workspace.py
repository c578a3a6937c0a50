"""Writes an environment as a pixi workspace."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_file
from rocm_env.environments.lock import Lock
from rocm_env.environments.prefix import names_on_pypi
from rocm_env.matrix.workspace import fill_channel, ignore_environments
from rocm_env.scaffold.recipe import package_name
from rocm_env.scaffold.workspace import CHANNEL, FOLDER, toml_table

_FIRST_LINE = "# Written by `rocm-env env`. `pixi shell` enters it.\n"
_NAMES = f"{FOLDER}/pypi-names.json"


def require_room(folder: Path) -> None:
    manifest = folder / "pixi.toml"
    if not (manifest.is_file() and manifest.read_bytes().startswith(_FIRST_LINE.strip().encode())):
        for taken in filter(Path.exists, (manifest, folder / FOLDER)):
            raise InputError(
                f"{taken} exists, and `rocm-env env` did not write it.", "Name another --workspace."
            )


def _inline(**values: str | bool) -> str:
    return "{ " + ", ".join(toml_table("", values).splitlines()[1:]) + " }"


def _python_packages(lock: Lock, names: Mapping[str, str | None], folder: Path, root: Path) -> dict[str, str]:
    from_conda = {(names.get(pin.name), pin.version) for pin in lock.conda}
    packages = {
        pin.name: _inline(version=f"=={pin.version}")
        if pin.version
        else _inline(url=pin.requirement.partition(" @ ")[2])
        for pin in lock.pip
        if (pin.name, pin.version) not in from_conda
    }
    for project in (each for each in lock.projects if not each.is_extension and not each.error):
        if project.link.startswith("./"):
            packages[project.name] = _inline(
                path=os.path.relpath(root / project.link, folder), editable=project.editable
            )
        elif found := re.fullmatch(r"git\+(.*)@(\w+)(?:#subdirectory=(.*))?", project.link):
            packages[project.name] = _inline(
                git=found[1], rev=found[2], **({"subdirectory": found[3]} if found[3] else {})
            )
        else:
            packages[project.name] = _inline(url=project.link)
    return packages


def write_workspace(folder: Path, lock: Lock, prefix: Path, own_packages: Sequence[Path], root: Path) -> None:
    """`own_packages` go into a channel of the workspace. `root` is the repository's."""
    require_room(folder)
    # pixi would ask a web service, which knows no package of ours, and take those from PyPI a second time.
    names = names_on_pypi(prefix)
    pins = sorted([*lock.conda, *fill_channel(folder / CHANNEL, own_packages)])
    channels = [f"./{CHANNEL}", "conda-forge", *lock.channels]
    indexes = [value for name, value in lock.pip_options if name in ("--index-url", "--extra-index-url")]
    tables = {
        "dependencies": {
            pin.name: _inline(version=f"=={pin.version}", build=pin.build, sha256=pin.sha256) for pin in pins
        },
        "pypi-dependencies": _python_packages(lock, names, folder, root),
    }
    parts = [
        toml_table(
            "workspace", {"name": package_name(folder.name), "channels": channels, "platforms": ["linux-64"]}
        ),
        toml_table("workspace.conda-pypi-map", dict.fromkeys(channels, _NAMES)),
        toml_table("system-requirements", {"libc": "2.28"}),
        toml_table("pypi-options", {"extra-index-urls": indexes, "index-strategy": "unsafe-best-match"}),
        toml_table("activation.env", lock.variables),
        *(
            f"[{name}]\n" + "".join(f'"{key}" = {value}\n' for key, value in table.items())
            for name, table in tables.items()
        ),
    ]
    write_file(folder / "pixi.toml", _FIRST_LINE + "\n".join(parts))
    write_file(folder / _NAMES, json.dumps(names, indent=1, sort_keys=True) + "\n")
    ignore_environments(folder)
