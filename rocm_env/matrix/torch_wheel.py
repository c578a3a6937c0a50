"""Repackages an official torch wheel, so that a channel can stand without pip."""

from __future__ import annotations

import email
import logging
import re
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from rocm_env.channel.local import Channel
from rocm_env.conda.build_record import write_build_record
from rocm_env.conda.rattler_build import Launcher, last_words
from rocm_env.conda.recipes import Recipe, spec_name
from rocm_env.conda.solving import Solver
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import file_sha256, value_digest
from rocm_env.core.errors import BuildError, InputError
from rocm_env.core.library import recipe_folders
from rocm_env.core.process import capture
from rocm_env.scaffold.dependencies import applicable
from rocm_env.sdk.torch import major_minor, torch_versions
from rocm_env.settings.tool import Settings
from rocm_env.sources.registries import conda_forge

RECIPE = "rocm-torch-wheel"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _TorchWheel:
    version: str
    python: str
    flavour: str  # rocm72 or cpu
    requirements: list[Requirement]


def _project(wheel: Path) -> str:
    try:
        return parse_wheel_filename(wheel.name)[0]
    except InvalidWheelFilename:
        raise InputError(
            f"{wheel} is not named as a wheel is.", "Keep the name that it was published with."
        ) from None


def _describe(wheel: Path) -> _TorchWheel:
    _, version, _, tags = parse_wheel_filename(wheel.name)
    python = re.fullmatch(r"cp3(\d+)", min(tags, key=str).abi)
    if not python or not any(re.search("linux.*x86_64", tag.platform) for tag in tags):
        raise InputError(f"{wheel.name} is not for CPython on x86-64 Linux.")
    try:
        with zipfile.ZipFile(wheel) as archive:
            _, _, rocm, cuda = torch_versions(archive.read("torch/version.py").decode(errors="replace"))
            (name,) = (
                name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)
            )
            requirements = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{wheel} is not a whole torch wheel: {error}", "Download it again.") from None
    if cuda:
        raise InputError(
            f"{wheel.name} is a CUDA build.", "Take the wheel from a ROCm index, with --index-url."
        )
    flavour = f"rocm{major_minor(rocm).replace('.', '')}" if rocm else "cpu"
    return _TorchWheel(version.public, f"3.{python[1]}", flavour, applicable(requirements))


def download(requirements: Sequence[str], python: str, index: str | None, folder: Path) -> list[Path]:
    platforms = [f"--platform={name}_x86_64" for name in ("manylinux_2_28", "manylinux_2_27", "linux")]
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *platforms]
    command += [
        f"--python-version={python}",
        f"--dest={folder}",
        *([f"--index-url={index}"] if index else []),
    ]
    capture([*command, "--", *requirements], error=InputError)
    return sorted(folder.glob("*.whl"))


def _check_requirements(torch: _TorchWheel, provided: set[str]) -> None:
    for missing in (each for each in torch.requirements if canonicalize_name(each.name) not in provided):
        if "triton" not in missing.name:
            raise InputError(
                f"This torch requires {missing}, which the package would lack.",
                "Name its wheel too, and those that it requires: they go into the same package.",
            )
        log.warning("warning: torch.compile will not work without %s. Name its wheel to include it.", missing)


def repackage(wheels: Sequence[Path], channel: Path, settings: Settings) -> Path:
    """`wheels` are torch's, and any that it requires and conda-forge lacks."""
    torches = [wheel for wheel in wheels if _project(wheel) == "torch"]
    if len(torches) != 1:
        raise InputError(f"There must be one wheel of torch, not {len(torches)}.")
    torch, folder = _describe(torches[0]), recipe_folders()[RECIPE]
    if torch.flavour == "cpu":
        log.warning("warning: %s is a CPU build, which no extension takes for a ROCm torch.", torches[0].name)
    variant = {"python": torch.python, "wheel_version": torch.version, "wheel_flavour": torch.flavour}
    recipe = Recipe.load(folder, variant)
    _check_requirements(
        torch, {*map(_project, wheels), *(canonicalize_name(spec_name(s)) for s in recipe.specs("run"))}
    )
    inputs = value_digest(recipe.digest, sorted(map(file_sha256, wheels)))
    if known := Channel(channel).find("pytorch", inputs):
        return known
    solution = Solver(conda_forge(settings)).solve([f"python {torch.python}.*", "pip"], [])
    log_file = cache_root() / "logs" / f"{RECIPE}-{inputs}.log"
    with tempfile.TemporaryDirectory(dir=cache_root()) as scratch:
        links = Path(scratch, "wheels")
        links.mkdir()
        for wheel in wheels:
            (links / wheel.name).symlink_to(wheel.resolve())
        built = Launcher({"ROCM_ENV_WHEELS": str(links)}).build(
            folder,
            variant | {"rocm_env_inputs": inputs},
            channels=[solution.channel],
            folder=Path(scratch, "output"),
            log=log_file,
        )
        if not built:
            raise BuildError(f"rattler-build failed:\n{last_words(log_file)}", f"The whole log is {log_file}")
        write_build_record(built[0], {"inputs": inputs, "wheels": [wheel.name for wheel in wheels]})
        Channel(channel).add(built)
    return channel / built[0].parent.name / built[0].name
