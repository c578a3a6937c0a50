"""Runs an installed package's suite on one device."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from rocm_env.binary.kernels import kernels_in
from rocm_env.core.errors import GpuTestError
from rocm_env.core.python_path import package_link_folder, prepend
from rocm_env.gputest.device import Device
from rocm_env.gputest.journal import Journal
from rocm_env.gputest.launch_log import log_launches, read_launches
from rocm_env.gputest.package import InstalledPackage
from rocm_env.gputest.runners.interface import Runner
from rocm_env.gputest.suite import describe_end, run_suite, run_watched
from rocm_env.gputest.verdict import Run
from rocm_env.settings.recipe_file import FILE_NAME
from rocm_env.settings.suite import SuiteSettings
from rocm_env.simulator.libraries import SOURCES

_PYTEST_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
# Extensions expect torch's libraries to be loaded before them.
_IMPORT = """\
import importlib, importlib.util, sys
for name in ["torch"] * bool(importlib.util.find_spec("torch")) + sys.argv[1:]:
    importlib.import_module(name)
"""


@dataclass
class PackageRun:
    package: InstalledPackage
    settings: SuiteSettings
    runner: Runner
    folder: Path  # holds the suite
    scratch: Path
    arch: str
    device: Device

    def __post_init__(self) -> None:
        self.run = Run(
            self.arch, self.device.name, kernels_in(self.runner.subject.libraries).get(self.arch, set())
        )
        environment = self.device.environment | self.settings.environment
        environment.pop("PYTEST_ADDOPTS", None)
        prepend(environment, "PYTHONPATH", *(self.folder / path for path in self.settings.python_path))
        prepend(environment, "PYTHONPATH", package_link_folder(self.runner.subject.builder.cache))
        if self.runner.python != Path(sys.executable):
            # The other Python keeps its own packages. It gets this one first, and the suite's needs last.
            self.package.link_into(self.scratch / "package")
            prepend(environment, "PYTHONPATH", SOURCES / "site", self.scratch / "package")
            environment["ROCM_ENV_LAST_SITE"] = str(self.package.site_packages)
            environment["PYTHONDONTWRITEBYTECODE"] = "1"
        log_launches(
            environment, self.runner.subject.builder, self.scratch / "launches", self.package.libraries
        )
        self.device = replace(self.device, environment=environment)

    def _configuration(self) -> str:
        """The suite's own pytest settings. pytest would also take those of any folder above the test's."""
        for path in self.settings.paths[:1]:
            start = self.folder / path.partition("::")[0]
            for folder in (each for each in (start, *start.parents) if each.is_relative_to(self.folder)):
                for file in (folder / name for name in _PYTEST_FILES):
                    if file.is_file() and b"pytest" in file.read_bytes():
                        return str(file)
        return os.devnull

    def run_suite(self) -> None:
        settings = self.settings
        if missing := [
            path for path in settings.paths if not (self.folder / path.partition("::")[0]).exists()
        ]:
            raise GpuTestError(
                f"test.paths in {FILE_NAME} names {missing[0]}, which is not among the test's files.",
                "List it under tests.files in the recipe.",
            )
        self.package.graft_onto_sources(self.folder)
        arguments = [f"--rootdir={self.folder}", f"--confcutdir={self.folder}", "-c", self._configuration()]
        arguments += [
            f"--basetemp={self.scratch / 'tmp'}",
            "-q",
            "--tb=short",
            *settings.arguments,
            *settings.paths,
        ]
        progress = run_suite(
            self.device, self.runner.python, arguments, self.folder, Journal(self.scratch / "journal"),
            seconds=settings.test_seconds, leave_out=settings.leave_out,
        )  # fmt: skip
        self.run.outcomes, self.run.versions = list(progress.outcomes.values()), progress.versions
        self.run.launches = read_launches(self.scratch / "launches", self.runner.subject.libraries)

    def import_only(self) -> None:
        environment, seconds, log = self.device.environment, self.settings.test_seconds, self.scratch / "log"
        command = self.device.command(
            [str(self.runner.python), "-c", _IMPORT, *self.package.imports], environment
        )
        with log.open("wb") as output:
            status = run_watched(command, environment, self.scratch, self.scratch / "start", seconds, output)
        if status != 0:
            said = log.read_text(errors="replace").strip()[-1500:]
            raise GpuTestError(
                f"Importing {', '.join(self.package.imports)} {describe_end(status, seconds)}:\n{said}"
            )
