"""Builds a developer's project for one target after the other, and runs its tests on each."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from rocm_env.compiler.native import NativeBuilder
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import BuildError, GpuTestError
from rocm_env.core.python_path import package_link_folder, prepend
from rocm_env.develop.pytest_plugin import CHILD_VARIABLE
from rocm_env.gputest.device import Device
from rocm_env.gputest.journal import Journal, Outcome
from rocm_env.gputest.launch_log import log_launches, read_launches
from rocm_env.gputest.runners import choose_runner
from rocm_env.gputest.runners.interface import Subject
from rocm_env.gputest.suite import run_suite
from rocm_env.project.wheels import build_wheel
from rocm_env.settings.suite import read_suite_settings
from rocm_env.targets import Target, detect_gpus, parse_targets, require_known

TargetResult = tuple[str, str, list[Outcome]]  # a name for the tests' ids, a line of summary, the outcomes
_NOT_COPIED = shutil.ignore_patterns(".*", "build", "*.egg-info")


@dataclass(frozen=True)
class _Suite:
    arguments: Sequence[str]
    folder: Path
    project: Path | None
    scratch: Path

    @property
    def built(self) -> Path:
        return self.scratch / "built"

    def build(self, python: Path, variables: Mapping[str, str], *, in_copy: bool = False) -> None:
        self.built.mkdir()
        if not self.project:
            return
        project = self.project
        if in_copy:
            project = shutil.copytree(project, self.scratch / "copy", symlinks=True, ignore=_NOT_COPIED)
        with (self.scratch / "build.log").open("w") as log, redirect_stdout(log):
            wheel, _ = build_wheel(python, project, self.scratch / "wheel", variables)
        if wheel is None:
            lines = (self.scratch / "build.log").read_text(errors="replace").splitlines()
            errors = [line for line in lines if "error" in line.lower()][:5] or lines[-10:]
            remedy = "If its tests compile their own kernels, add --gfx-no-build."
            raise BuildError("\n".join(["The project does not build:", *errors]), remedy)
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(self.built)

    def run(self, device: Device, python: Path, name: str) -> list[Outcome]:
        settings, log = read_suite_settings(self.project or self.folder), self.scratch / f"{name}.log"
        environment = device.environment | settings.environment | {CHILD_VARIABLE: str(self.built)}
        prepend(environment, "PYTHONPATH", package_link_folder(cache_root()))
        arguments = ["-p", "rocm_env.develop.pytest_plugin", *self.arguments, "--junitxml="]
        try:
            with log.open("wb") as output:
                progress = run_suite(
                    replace(device, environment=environment), python, arguments, self.folder,
                    Journal(self.scratch / f"{name}.journal"), seconds=settings.test_seconds,
                    leave_out=settings.leave_out, output=output,
                )  # fmt: skip
        except GpuTestError as error:
            raise GpuTestError(error.message, log.read_text(errors="replace").strip()[-2000:]) from None
        return list(progress.outcomes.values())


def _result(name: str, where: str, outcomes: list[Outcome], launches: Counter[str] | None) -> TargetResult:
    counts = Counter(outcome.result for outcome in outcomes)
    summary = f"{name} on {where}: " + ", ".join(
        f"{counts[each]} {each}" for each in ("passed", "failed", "skipped")
    )
    if launches is not None:
        summary += f"; {launches.total()} launches of {len(launches)} kernels"
    if outcomes and not counts["failed"] and (not counts["passed"] or launches == Counter()):
        outcomes.append(
            Outcome("gpu_code_ran", "failed", f"No test that passed launched a kernel on {name}.")
        )
    return name, summary, outcomes


def _on_amd_target(suite: _Suite, target: Target, runner_name: str) -> Iterator[TargetResult]:
    # Imported late: they load conda's solver, which a machine with another vendor's GPU need not have.
    from rocm_env.develop.environment import develop_environment
    from rocm_env.develop.tools import choose_tools
    from rocm_env.settings.tool import load_settings

    tools = choose_tools(load_settings(), target.archs)
    variables, builder = (
        develop_environment(tools, [target], "none"),
        NativeBuilder(tools.sdk, tools.prefix, cache_root()),
    )
    suite.build(tools.python.executable, variables)
    subject = Subject(
        target.archs, tools.python.executable, builder, variables, [Path(variables["ROCM_HOME"], "ir")],
        sorted(suite.built.rglob("*.so")), read_suite_settings(suite.project or suite.folder).tolerate,
    )  # fmt: skip
    runner = choose_runner(runner_name, subject)
    for arch in runner.archs:
        with runner.device(arch) as device:
            log = suite.scratch / f"{arch}.launches"
            log_launches(device.environment, builder, log)
            outcomes = suite.run(device, runner.python, arch)
        yield _result(arch, f"{runner.name} ({device.name})", outcomes, read_launches(log, None))


def _on_other_gpu(suite: _Suite) -> TargetResult:
    """As the project is, with the machine's own compiler."""
    suite.build(Path(sys.executable), os.environ, in_copy=True)
    outcomes = suite.run(Device("native", dict(os.environ)), Path(sys.executable), "native")
    return _result("native", "this machine's NVIDIA GPU, unported", outcomes, None)


def _is_buildable(folder: Path) -> bool:
    pyproject = folder / "pyproject.toml"
    return (folder / "setup.py").exists() or (
        pyproject.exists() and b"build-system" in pyproject.read_bytes()
    )


def run_on_targets(
    gfx: str, runner: str, arguments: Sequence[str], folder: Path, project: Path | None
) -> Iterator[TargetResult]:
    """`arguments` and `folder` are those that pytest was started with."""
    project = project if project and _is_buildable(project) else None
    if gfx == "native":
        gfx, runner = ",".join({gpu.effective for gpu in detect_gpus() if gpu.visible}), "hardware"
        if not gfx and not Path("/dev/nvidiactl").exists():
            raise GpuTestError("This machine has no GPU.", "Name a target to simulate, as in --gfx gfx942.")
        targets: Sequence[Target | None] = parse_targets(gfx) if gfx else [None]
    else:
        targets = named = parse_targets(gfx)
        require_known(named, None)
    for target in targets:
        with tempfile.TemporaryDirectory() as scratch:
            suite = _Suite(arguments, folder, project, Path(scratch))
            yield from _on_amd_target(suite, target, runner) if target else [_on_other_gpu(suite)]
