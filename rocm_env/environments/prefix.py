"""The environment's folder: whose it is, whether it is whole, and the files that guard and activate it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name
from rattler import PrefixRecord

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_file
from rocm_env.environments.lock import Lock
from rocm_env.environments.nvidia_only import TORCH_FAMILY, pypi_name, why_unwanted
from rocm_env.environments.wishes import PipWish
from rocm_env.scaffold.dependencies import applicable

_MARK = "conda-meta/made-by-rocm-env"
_CONSTRAINTS = "etc/rocm-env/constraints.txt"
ACTIVATE = "bin/activate"
_ACTIVATION = """# Source this from bash, zsh or sh. `conda activate` on this directory does the same.
export CONDA_PREFIX={prefix}
export PATH="$CONDA_PREFIX/bin:$PATH"
unset VIRTUAL_ENV
for rocm_env_script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$rocm_env_script"; done
unset rocm_env_script
"""


def require_ours(prefix: Path) -> None:
    if prefix.exists() and not (prefix / _MARK).is_file() and (not prefix.is_dir() or any(prefix.iterdir())):
        raise InputError(
            f"{prefix} exists, and rocm-env did not make it.", "Name a new directory with --prefix."
        )


def claim(prefix: Path) -> None:
    require_ours(prefix)
    write_file(prefix / _MARK, "`rocm-env env` made this environment, and may change it.\n")


def conda_records(prefix: Path) -> list[PrefixRecord]:
    return [PrefixRecord.from_path(path) for path in sorted(prefix.glob("conda-meta/*.json"))]


def python_packages(prefix: Path, python: str, installer: str = "") -> dict[str, str]:
    """Versions by name, of all or of those that one installer has put there."""
    found = distributions(path=[str(prefix / f"lib/python{python}/site-packages")])
    chosen = (
        each for each in found if not installer or (each.read_text("INSTALLER") or "").strip() == installer
    )
    return {canonicalize_name(each.name): each.version for each in chosen if each.name}


def names_on_pypi(prefix: Path) -> dict[str, str | None]:
    """For each conda package, the Python project that it installs, unless pip has replaced that."""
    names: dict[str, str | None] = {}
    for record in map(PrefixRecord.from_path, prefix.glob("conda-meta/*.json")):
        folders = {file.parent for file in record.files if file.match("site-packages/*-info/*")}
        kept = (folder for folder in folders if (prefix / folder).exists())
        projects = sorted(canonicalize_name(folder.stem.partition("-")[0]) for folder in kept)
        name = record.name.normalized
        names[name] = pypi_name(name) if pypi_name(name) in projects else next(iter(projects), None)
    return names


def _replaced_by_pip(prefix: Path) -> list[str]:
    """Found by their files, as conda's name for a package need not be PyPI's."""
    return [
        f"pip has replaced conda's {record.name.normalized} {record.version} with another version."
        for record in map(PrefixRecord.from_path, prefix.glob("conda-meta/*.json"))
        if any(file.match("*.dist-info/METADATA") and not (prefix / file).exists() for file in record.files)
    ]


def unmet_requirements(prefix: Path, lock: Lock) -> list[str]:
    """By what is installed: pins on torch that were overruled, and what only a project's build could tell."""
    present = python_packages(prefix, lock.basis.python)
    ours, notes = {pin.name for pin in lock.pip} | {each.name for each in lock.projects}, []
    for package in distributions(path=[str(prefix / f"lib/python{lock.basis.python}/site-packages")]):
        requirements = (
            applicable(package.requires or ()) if canonicalize_name(package.name or "") in ours else []
        )
        for wish in (PipWish.of(package.name, each) for each in requirements):
            if not wish.applies_to(lock.basis.python) or why_unwanted(wish.name):
                continue
            if wish.name not in present:
                notes.append(f"{wish.place} also requires {wish.spec}. Add that to the requirements.")
            elif not wish.allows(present[wish.name]):
                notes.append(f"{wish.place} asks for {wish.spec}, and gets {present[wish.name]}.")
    return sorted({*notes, *_replaced_by_pip(prefix)})


def is_whole(prefix: Path, lock: Lock) -> bool:
    of_conda = {path.stem for path in prefix.glob("conda-meta/*.json")}
    of_pip = python_packages(prefix, lock.basis.python)
    present = {*of_pip, *(name.rsplit("-", 2)[0] for name in of_conda)}
    return (
        all(f"{pin.name}-{pin.version}-{pin.build}" in of_conda for pin in lock.conda)
        and all(pin.name in of_pip and pin.version in ("", of_pip[pin.name]) for pin in lock.pip)
        and all(project.name in present and not project.error for project in lock.projects)
        and (prefix / ACTIVATE).is_file()
    )


def write_guards(prefix: Path, python: str, variables: Mapping[str, str]) -> None:
    """pip and uv are held to this torch, so a later install fails where it would bring a CUDA one."""
    present, constraints = python_packages(prefix, python), prefix / _CONSTRAINTS
    write_file(constraints, "".join(f"{name}=={present[name]}\n" for name in TORCH_FAMILY if name in present))
    write_file(prefix / "pip.conf", f"[install]\nconstraint = {constraints.as_uri()}\n")
    write_file(prefix / "conda-meta/pinned", "cuda-version <0a0\n")
    exported = {
        name: value for name, value in variables.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
    }
    exported["UV_CONSTRAINT"] = constraints.as_uri()
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in exported.items())
    write_file(prefix / "etc/conda/activate.d/rocm-env.sh", "".join(lines))
    write_file(prefix / "etc/conda/deactivate.d/rocm-env.sh", f"unset {' '.join(exported)}\n")
    write_file(prefix / ACTIVATE, _ACTIVATION.format(prefix=shlex.quote(str(prefix))))
