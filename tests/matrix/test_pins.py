"""The pins decide every package, whatever else the channel offers."""

import json
import re
import subprocess
import sys

import pytest

from rocm_env.conda.index import SUBDIRS, read_index, write_index
from rocm_env.conda.pins import pins_for, read_pins
from rocm_env.conda.resolver import Resolver
from rocm_env.conda.solving import UnsolvableError
from rocm_env.conda.variants import python_variant, torch_variant
from rocm_env.core.library import BUNDLED, recipe_folders, variant_files
from rocm_env.settings.tool import Settings, load_settings


def solve(settings, name="torch2.13-rocm7.2-py3.12", **options):
    torch, python = re.fullmatch(r"torch(.*)-py(.*)", name).groups()
    variant = torch_variant(torch) | python_variant(python)
    return Resolver(settings, tested=True, **options).environment(recipe_folders()["torch-scatter"], variant)


def test_the_workspace_solves_to_its_pins():
    subprocess.run([sys.executable, BUNDLED / "scripts/pin_workspace.py", "--check"], check=True)


@pytest.mark.parametrize("name", variant_files("pins"))
def test_nothing_unpinned_enters_the_main_recipe(name):
    assert solve(load_settings(), name).solution.packages <= set(read_pins(variant_files("pins")[name]))


@pytest.fixture
def decoy(tmp_path):
    """The pinned packages, and for each a later build and a later version. Among them a CUDA pytorch."""
    real = solve(load_settings()).solution
    for subdir in SUBDIRS:
        entries = read_index(real.channel / subdir)
        for entry in list(entries.values()):
            later = {**entry, "build_number": 999, "sha256": "d" * 64}
            forms = [{**later, "build": f"{entry['build']}9"}, {**later, "version": f"99.{entry['version']}"}]
            if entry["name"] == "pytorch":
                forms.append({**later, "build": "cuda130_py312_2000", "build_number": 2000})
            entries |= {"{name}-{version}-{build}.conda".format(**form): form for form in forms}
        base_url = json.loads((real.channel / subdir / "repodata.json").read_text())["info"]["base_url"]
        write_index(tmp_path / subdir, entries, base_url)
    return tmp_path, real


def test_a_fuller_channel_gives_the_same_packages(decoy):
    channel, real = decoy
    settings = Settings(conda_forge=str(channel))
    assert solve(settings).solution.packages == real.packages
    assert solve(settings).inputs == solve(load_settings()).inputs
    unpinned = solve(settings, pins=lambda variant: []).solution.packages
    assert any(pin.sha256 == "d" * 64 for pin in unpinned), "the decoys tempt the solver"
    assert next(pin.build for pin in unpinned if pin.name == "pytorch").startswith("cpu")


def test_another_file_under_a_pinned_name_is_refused(decoy):
    def tampered(variant):
        return [pin._replace(sha256="0" * 64) if pin.name == "lld" else pin for pin in pins_for(variant)]

    with pytest.raises(UnsolvableError, match="lld"):
        solve(Settings(conda_forge=str(decoy[0])), pins=tampered)
