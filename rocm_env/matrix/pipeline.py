"""Takes one cell through build, audit and tests into the channel."""

from __future__ import annotations

import functools
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from rocm_env.audit import audit_file
from rocm_env.channel.labels import add_with_labels
from rocm_env.channel.local import Channel
from rocm_env.conda.build_record import read_build_record, write_build_record
from rocm_env.conda.index import link_channel
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.support import selector_packages, support_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import AuditError, BuildError, GpuTestError
from rocm_env.core.files import locked
from rocm_env.core.job import Job
from rocm_env.core.process import is_one_word
from rocm_env.core.system import WINDOWS
from rocm_env.gputest.gate import LEVELS, require_tested, standing_results
from rocm_env.gputest.record import UNTESTED, add_result, read_results
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.companions import companion_packages
from rocm_env.matrix.steps import build_variables, read_report, run_tests, step_error, write_job
from rocm_env.settings.build import read_build_settings
from rocm_env.targets import detect_gpus

_gpus = functools.cache(detect_gpus)


def take_from_channel(cell: Cell, request: Request) -> bool:
    """Fill the cell in from an up-to-date package. Returns whether that leaves nothing to do."""
    cell.package = Channel(request.channel).find(cell.name, cell.inputs)
    record = cell.package and read_build_record(cell.package)
    if not cell.package or not record:
        return False
    results = [result["tests"] for result in standing_results(read_results(cell.package))]
    wanted = {"none": LEVELS, "auto": ("hardware",) if _has_gpu_for(cell) else LEVELS}.get(request.runner)
    fitting = [tests for tests in results if tests["runner"] in (wanted or [request.runner])]
    cell.findings, cell.tests = record["findings"], fitting[-1] if fitting else None
    try:
        require_tested(cell.package, request.require, allow_untested=True)
    except GpuTestError:
        return False
    return bool(fitting) or request.runner == "none"


def _has_gpu_for(cell: Cell) -> bool:
    return any(gpu.visible and gpu.effective in cell.target.members for gpu in _gpus())


def _prerequisites(cell: Cell) -> Iterator[Cell]:
    for other in cell.prerequisites:
        yield other
        yield from _prerequisites(other)


def _build_folder(name: str) -> Path:
    """Python's own compiler flags name the prefix unquoted, so its path must hold no space or the like."""
    usual, spare = cache_root() / "builds" / name, Path(tempfile.gettempdir()).resolve()
    if WINDOWS or is_one_word(usual) or not is_one_word(spare):
        return usual
    return spare / f"rocm-env-{uuid.uuid4().hex}"


class Pipeline:
    def __init__(
        self, cell: Cell, request: Request, launcher: Launcher, announce: Callable[[Cell], None]
    ) -> None:
        assert cell.environment
        self._cell, self._environment, self._request = cell, cell.environment, request
        self._launcher, self._announce = launcher, announce
        short_name = f"{cell.name}-{cell.target.label}-py{cell.variant['python']}-{cell.inputs[:8]}"
        self._folder = _build_folder(short_name)
        self._log = cache_root() / "logs" / f"{short_name}.log"
        self._channels = [self._folder / "inputs", self._environment.solution.channel]
        self._job = Job(
            cache=str(cache_root()), plain=request.plain, runner=request.runner,
            sdk_root=str(cell.provision.sdk_root or ""), torch_python=str(cell.provision.torch_python or ""),
        )  # fmt: skip

    def _enter(self, stage: str) -> None:
        self._cell.stage = stage
        self._announce(self._cell)

    def _prepare(self) -> list[Path]:
        self._enter("preparing")
        settings, solved = self._request.settings, self._environment.solution.channel
        own = selector_packages(self._cell.target, solved, self._launcher)
        for support in self._environment.supports:
            own += support_packages(support, settings, self._launcher)
        needed = {other.package for other in _prerequisites(self._cell) if other.package}
        link_channel(self._folder / "inputs", [*own, *needed])
        return own

    def _build(self) -> Path:
        self._enter("building")
        cell, output = self._cell, self._folder / "output"
        variables = build_variables() | dict(self._request.build_env)
        job_file = write_job(replace(self._job, environment=variables), self._folder, "build")
        packages = self._launcher.build(
            self._environment.recipe.folder, cell.variant | {"rocm_env_inputs": cell.inputs},
            channels=self._channels, folder=output, log=self._log, job_file=job_file,
        )  # fmt: skip
        report = read_report(self._folder, "build")
        cell.findings = report.get("findings", [])
        if len(packages) != 1:
            error = step_error(report, BuildError, self._log)
            if isinstance(error, BuildError):
                cell.kept_build = next(output.glob("bld/*/work"), None)
            raise error
        return packages[0]

    def _audit(self, package: Path) -> dict[str, object]:
        self._enter("auditing")
        verdict = audit_file(
            package, archs=self._cell.target.archs,
            forbidden_paths=[str(cache_root()), str(self._folder)],
            torch_version=self._cell.variant["pytorch"], torch_python=self._cell.provision.torch_python,
        )  # fmt: skip
        if not read_build_settings(self._environment.recipe.folder).device_code:
            kept = [problem for problem in verdict.problems if problem.kind != "no-device-code"]
            verdict = replace(verdict, problems=tuple(kept))
        if verdict.problems:
            lines = [f"  {problem.file}: {problem.message}" for problem in verdict.problems]
            raise AuditError("\n".join(["The audit failed:", *lines]), f"The package is kept at {package}")
        return dict(verdict.as_json())

    def _test(self, package: Path) -> None:
        self._enter("testing")
        report, error = run_tests(
            package,
            self._job,
            channels=self._channels,
            folder=self._folder,
            log=self._log,
            launcher=self._launcher,
        )
        self._cell.tests = report.get("tests")
        if self._cell.tests:
            add_result(package, report)
        if error:
            if self._cell.tests and self._cell.tests["status"] == "failed":
                Channel(self._request.channel).withdraw(package)
            raise error

    def run(self) -> None:
        cell, request = self._cell, self._request
        with locked(cache_root() / "locks" / self._log.stem):
            if take_from_channel(cell, request):  # another build got there while this one waited
                cell.status = "cached"
                return
            shutil.rmtree(self._folder, ignore_errors=True)
            self._log.unlink(missing_ok=True)
            untested, cell.package, cell.log = cell.package, None, self._log
            own = self._prepare()
            package = untested or self._build()
            audit = self._audit(package)
            if request.runner != "none":
                self._test(package)
            elif not untested:
                add_result(package, UNTESTED)
            require_tested(package, request.require, allow_untested=True)
            fields = {"inputs": cell.inputs, "variant": cell.variant, "findings": cell.findings}
            write_build_record(package, {**fields, "audit": audit})
            own += companion_packages(cell, package, own, self._launcher)
            add_with_labels(request.channel, [*own, package])
            cell.package = request.channel / package.parent.name / package.name
            cell.status = "built"
            shutil.rmtree(self._folder, ignore_errors=True)
