"""Writes the exact packages of each pixi environment into pixi.toml, with checksums and no address.

With --check, fails unless the solved packages are the pinned ones. With --upgrade, solves afresh first.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from rocm_env.core.files import write_file
from rocm_env.core.process import capture
from rocm_env.core.text import read_toml

MANIFEST = Path(__file__).resolve().parent.parent / "pixi.toml"
MARKER = "# Everything below is written by `pixi run pin-workspace`.\n"

Pins = dict[str, dict[str, str]]


def solved(manifest: Path, environment: str) -> Pins:
    pixi = os.environ.get("PIXI_EXE", "pixi")
    listing = capture([pixi, "list", "--json", "--manifest-path", manifest, "--environment", environment])
    return {
        package["name"]: {
            "version": f"=={package['version']}",
            "build": package["build"],
            "sha256": package["sha256"],
        }
        for package in json.loads(listing)
        if package["kind"] == "conda"
    }


def differences(manifest: Path) -> list[str]:
    document, found = read_toml(manifest), []
    for environment in document["environments"]:
        pinned, actual = (
            document["feature"][f"{environment}-pins"]["constraints"],
            solved(manifest, environment),
        )
        names = sorted(name for name in pinned.keys() | actual.keys() if pinned.get(name) != actual.get(name))
        found += [f"{environment}: {name} is {actual.get(name)}, pinned {pinned.get(name)}" for name in names]
    return found


def with_pins(pins: dict[str, Pins]) -> str:
    text = MANIFEST.read_text().partition(MARKER)[0] + MARKER
    for environment, packages in pins.items():
        text += f"\n[feature.{environment}-pins.constraints]\n"
        for name, pin in sorted(packages.items()):
            text += f'"{name}" = {{ ' + ", ".join(f'{key} = "{value}"' for key, value in pin.items()) + " }\n"
    return text


def main() -> int:
    if "--check" in sys.argv:
        found = differences(MANIFEST)
        print(
            "\n".join([*found, "Run `pixi run pin-workspace`."])
            if found
            else "The solved set is the pinned set."
        )
        return bool(found)
    environments = list(read_toml(MANIFEST)["environments"])
    with tempfile.TemporaryDirectory() as scratch:
        manifest = MANIFEST
        if "--upgrade" in sys.argv:
            manifest = Path(scratch, "pixi.toml")
            manifest.write_text(with_pins({environment: {} for environment in environments}))
            for name in ("pyproject.toml", "README.md", "rocm_env"):
                (shutil.copytree if name == "rocm_env" else shutil.copy)(
                    MANIFEST.with_name(name), Path(scratch, name)
                )
        write_file(MANIFEST, with_pins({name: solved(manifest, name) for name in environments}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
