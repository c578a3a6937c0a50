"""Runs the GPU tests of a finished package, which another machine may have built."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

import yaml

from rocm_env.channel.index import link_channel, read_index
from rocm_env.channel.metadata import read_info
from rocm_env.core.cache import cache_root
from rocm_env.core.cache_usage import in_use
from rocm_env.core.errors import InputError
from rocm_env.core.job import Job
from rocm_env.core.settings import load_settings
from rocm_env.matrix.environments import Resolver
from rocm_env.matrix.rattler_build import Launcher
from rocm_env.matrix.recipes import spec_name
from rocm_env.matrix.steps import Report, run_tests
from rocm_env.matrix.support import selector_packages, support_packages
from rocm_env.matrix.variants import Variant, python_variant, torch_variant
from rocm_env.targets import parse_targets


def _requirements(package: Path) -> tuple[Variant, list[str]]:
    """The variant that the package was built for, and all that it and its tests need."""
    info = read_info(package, "index.json", "hash_input.json", "tests/tests.yaml")
    built_for = json.loads(info.get("hash_input.json", b"{}"))
    if not {"gfx", "python", "pytorch", "rocm"} <= built_for.keys() or "tests/tests.yaml" not in info:
        raise InputError(f"{package} has no GPU tests of rocm-env's.", "`rocm-env audit` checks any package.")
    variant = torch_variant(f"{built_for['pytorch']}-rocm{built_for['rocm']}") | python_variant(
        built_for["python"]
    )
    specs: list[str] = json.loads(info["index.json"])["depends"]
    for test in yaml.safe_load(info["tests/tests.yaml"]):
        specs += test.get("requirements", {}).get("run", [])
    return variant | {"gfx": built_for["gfx"]}, specs


def _siblings(package: Path, specs: list[str]) -> list[Path]:
    """The extensions beside it that it needs. Their own requirements are added to `specs`."""
    cell = package.name.rpartition("-")[2].rpartition("_h")[0]
    entries = {
        name: entry for name, entry in read_index(package.parent).items() if entry["build"].startswith(cell)
    }
    found = []
    for spec in specs:
        for name in [name for name, entry in entries.items() if entry["name"] == spec_name(spec)]:
            found.append(package.with_name(name))
            specs += entries.pop(name)["depends"]
    return found


def test_package(package: Path, runner: str) -> Report:
    """The test step's report. If the tests did not pass it has an `error`; `log` is always there."""
    package, settings, launcher = package.resolve(), load_settings(), Launcher()
    variant, specs = _requirements(package)
    siblings = _siblings(package, specs)
    beside = {path.name.rsplit("-", 2)[0] for path in siblings}
    log = cache_root() / "logs" / f"{package.stem}-test.log"
    with in_use(cache_root()), tempfile.TemporaryDirectory(dir=cache_root()) as scratch:
        log.unlink(missing_ok=True)
        foreign = [spec for spec in specs if spec_name(spec) not in beside]
        solution, supports = Resolver(settings, tested=True).toolchain(foreign, variant)
        own = [path for support in supports for path in support_packages(support, settings, launcher)]
        own += selector_packages(parse_targets(variant["gfx"])[0], solution.channel, launcher)
        link_channel(Path(scratch, "inputs"), [*own, *siblings])
        report, error = run_tests(
            package, Job(cache=str(cache_root()), runner=runner), log=log, launcher=launcher,
            channels=[Path(scratch, "inputs"), solution.channel], folder=Path(scratch),
        )  # fmt: skip
    failure = {"error": {"message": error.message, "remedy": error.remedy}} if error else {}
    return {**failure, **report, "log": str(log)}
