import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from channels import REPOSITORY, make_package, rocm_env

from rocm_env.channel.labels import add_with_labels
from rocm_env.channel.local import Channel
from rocm_env.conda import variants
from rocm_env.conda.build_record import write_build_record
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.recipes import Recipe
from rocm_env.conda.support import selector_packages, small_packages
from rocm_env.core.library import recipe_folders
from rocm_env.gputest.record import add_result
from rocm_env.matrix import companions
from rocm_env.targets import parse_targets

PAIR = {"pytorch": "2.13", "rocm": "7.2"}


@pytest.fixture(scope="session")
def forge(tmp_path_factory):
    """Stands for conda-forge, with empty packages. It has a CPU build of one of our extensions."""
    folder = tmp_path_factory.mktemp("forge")
    packages = [
        make_package(folder / "new", *fields)
        for fields in [
            ("python", "3.12.0", "0"),
            ("pytorch", "2.13.0", "cpu_0", ["python", "libtorch"]),
            ("pytorch", "2.14.0", "cuda130_0", ["python", "libtorch"]),
            ("libtorch", "2.13.0", "cpu_0"),
            ("needs-torch", "1.0", "0", ["pytorch >=2"]),
            ("alpha", "1.0", "cpu_0", ["pytorch 2.13.* cpu*"]),
        ]
    ]
    Channel(folder / "forge").add(packages)
    return folder / "forge"


def passed_on(runner, arch):
    counts = {"passed": 3, "failed": 0, "skipped": 0, "kernels_launched": 1, "kernels_total": 2}
    return {
        "tests": {"runner": runner, "status": "passed", "gfx": [arch], "devices": [arch], **counts},
        "runs": [],
    }


@pytest.fixture(scope="session")
def sample_channel(tmp_path_factory, forge):
    """Our real small packages, around empty extensions that require what the real recipes require."""
    folder, launcher = tmp_path_factory.mktemp("sample"), Launcher()
    packages = companions.provider_packages(PAIR, forge, launcher) + companions.plugin_packages(
        forge, launcher
    )
    packages += small_packages("rocm-torch-abi", PAIR, forge, launcher)
    for gfx, extensions in {
        "gfx942": [("alpha", "1.0"), ("beta", "1.0")],
        "gfx120X-all": [("alpha", "1.0"), ("beta", "1.0"), ("beta", "2.0")],
    }.items():
        (target,) = parse_targets(gfx)
        variant = PAIR | {"python": "3.12"} | variants.target_variant(target)
        recipe = Recipe.load(recipe_folders()["torch-scatter"], variant)
        packages += selector_packages(target, forge, launcher)
        for name, version in extensions:
            package = make_package(
                folder / "new", name, version, recipe.rendered["build"]["string"], recipe.specs("run"),
                info={"rocm-env-build/manifest.json": {"files": [f"{name}/__init__.py"]}},
            )  # fmt: skip
            write_build_record(package, {"variant": variant, "findings": [], "audit": {"passed": True}})
            add_result(package, passed_on("simulator", target.archs[0]))
            packages += [package, *companions.stub_packages(package, "3.12", forge, launcher)]
    add_with_labels(folder / "channel", dict.fromkeys(packages))
    return folder / "channel"


@pytest.fixture
def hardware_pass():
    return passed_on("hardware", "gfx942")


@pytest.fixture(scope="session")
def doubler(tmp_path_factory):
    """The cell of a real build of a small torch-free project, with its wheel."""
    folder = tmp_path_factory.mktemp("doubler")
    command = ["build", REPOSITORY / "tests/projects/doubler", "--gfx", "gfx942", "--wheel", "--json"]
    (cell,) = json.loads(rocm_env(*command, cwd=folder).stdout)["cells"]
    return SimpleNamespace(
        channel=folder / "channel", package=Path(cell["package"]), wheel=Path(cell["wheel"])
    )
