"""Pin files: the exact conda packages of one torch + ROCm pair and Python, with no address."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_file
from rocm_env.core.library import variant_files
from rocm_env.core.system import WINDOWS
from rocm_env.core.text import read_user_text

HEADER = "# rocm-env pins, format 1: name, version, build, sha256. Written by `pixi run pin-recipes`."


class Pin(NamedTuple):
    name: str
    version: str
    build: str
    sha256: str

    def spec(self) -> str:
        return f'{self.name}[version="=={self.version}", build="{self.build}", sha256="{self.sha256}"]'


def pins_name(variant: Mapping[str, str]) -> str:
    return f"torch{variant['pytorch']}-rocm{variant['rocm']}-py{variant['python']}"


def read_pins(path: Path) -> list[Pin]:
    text = read_user_text(path)
    if (version := re.match(r"# rocm-env pins, format (\d+)", text)) and version[1] != "1":
        raise InputError(f"{path} has the unknown format {version[1]}.", "Update rocm-env.")
    pins = []
    for number, line in enumerate(text.splitlines(), 1):
        if fields := line.partition("#")[0].split():
            if len(fields) != len(Pin._fields) or not re.fullmatch(r"[0-9a-f]{64}", fields[-1]):
                raise InputError(f"{path}:{number} is not a name, version, build and sha256.")
            pins.append(Pin(*fields))
    return pins


def pins_for(variant: Mapping[str, str]) -> list[Pin]:
    """An outside SDK or torch changes no conda package, so its cells take the nearest pins that there are."""
    if WINDOWS:  # the pins are of linux-64's packages
        return []
    files, python = variant_files("pins"), f"-py{variant['python']}"
    names = [pins_name(variant)]
    if "sdk_source" in variant or "torch_source" in variant:
        names += [name for name in files if name.startswith(f"torch{variant['pytorch']}-")]
    if variant.get("torch_source") == "external":
        names += reversed(files)
    return next((read_pins(files[name]) for name in names if name in files and name.endswith(python)), [])


def write_pins(path: Path, pins: Iterable[Pin]) -> None:
    write_file(path, "".join(f"{line}\n" for line in (HEADER, *map("\t".join, sorted(pins)))))
