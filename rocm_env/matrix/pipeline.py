"""Takes one cell through build, audit and tests into the channel."""

from __future__ import annotations

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from rocm_env.audit import audit_file
from rocm_env.channel.labels import add_with_labels, place_of
from rocm_env.channel.local import Channel, apply_test_record
from rocm_env.channel.report.slow import find_slow_kernels
from rocm_env.conda.build_record import read_build_record, write_build_record
from rocm_env.conda.index import link_channel
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.recipes import spec_name
from rocm_env.conda.support import selector_packages, support_packages
from rocm_env.core.cache import cache_root
from rocm_env.core.errors import AuditError, BuildError
from rocm_env.core.files import locked
from rocm_env.core.job import Job
from rocm_env.core.own_code import checking_code
from rocm_env.core.process import is_one_word
from rocm_env.core.progress import PROGRESS_VARIABLE, VERBOSE_VARIABLE
from rocm_env.core.system import SUBDIR, WINDOWS
from rocm_env.gputest.gate import require_tested
from rocm_env.gputest.record import UNTESTED, add_result
from rocm_env.matrix.cells import Cell, Request
from rocm_env.matrix.companions import companion_packages
from rocm_env.matrix.evidence import calls_in_channel, calls_path, source_digest
from rocm_env.matrix.steps import (
    build_variables,
    fault_variables,
    read_report,
    run_tests,
    step_error,
    write_job,
)
from rocm_env.matrix.up_to_date import is_checked, take_from_channel
from rocm_env.settings.build import read_build_settings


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
        assert cell.environment and cell.recipe
        self._recipe = cell.recipe
        self._cell, self._environment, self._request = cell, cell.environment, request
        self._launcher, self._announce = launcher, announce
        short_name = f"{cell.name}-{cell.target.label}-py{cell.variant['python']}-{cell.inputs[:8]}"
        # The package's IR lies over 200 characters below this folder, and Windows may allow only 260.
        self._folder = _build_folder(cell.inputs[:8] if WINDOWS else short_name)
        self._log = cache_root() / "logs" / f"{short_name}.log"
        self._channels = [self._folder / "inputs", self._environment.solution.channel]
        self._job = Job(
            cache=str(cache_root()),
            plain=request.plain,
            runner=request.runner,
            warm_up=cell.evidence.warm_up,
            sdk_root=str(cell.provision.sdk_root or ""),
            torch_python=str(cell.provision.torch_python or ""),
            test_command=cell.evidence.command,
            replay=str(cell.evidence.recording or ""),
            publish_recording=cell.evidence.publish_recording,
        )

    def _enter(self, stage: str) -> dict[str, str]:
        """Returns the variables with which a step reports its progress."""
        events = self._folder / f"{stage}-progress.jsonl"
        self._cell.activity.follow(events)
        self._cell.stage = stage
        self._announce(self._cell)
        return {PROGRESS_VARIABLE: str(events), **({VERBOSE_VARIABLE: "1"} if self._request.verbose else {})}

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
        cell, output = self._cell, self._folder / "output"
        variables = build_variables() | dict(self._request.build_env) | self._enter("building")
        job_file = write_job(replace(self._job, environment=variables), self._folder, "build")
        packages = self._launcher.build(
            self._recipe.frozen.folder,
            cell.variant | {"rocm_env_inputs": cell.inputs},
            channels=self._channels,
            folder=output,
            log=self._log,
            job_file=job_file,
        )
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
            package,
            archs=self._cell.target.archs,
            forbidden_paths=[str(cache_root()), str(self._folder)],
            torch_version=self._cell.variant["pytorch"],
            torch_python=self._cell.provision.torch_python,
        )
        if not read_build_settings(self._recipe.frozen.folder).device_code:
            kept = [problem for problem in verdict.problems if problem.kind != "no-device-code"]
            verdict = replace(verdict, problems=tuple(kept))
        if verdict.problems:
            lines = [f"  {problem.file}: {problem.message}" for problem in verdict.problems]
            raise AuditError("\n".join(["The audit failed:", *lines]), f"The package is kept at {package}")
        return dict(verdict.as_json())

    def _reference_calls(self) -> Path | None:
        """The calls of this build's 32-lane cell once that has ended, else those of an earlier build's."""
        cell = self._cell
        if cell.target.wavefront != 64:
            return None
        if reference := cell.reference:
            cell.activity.waiting(f"{reference.label}, to compare results")
            reference.has_ended.wait()
            cell.activity.waiting("")
        return calls_in_channel(self._request.channel / SUBDIR, cell.name, source_digest(cell, self._request))

    def _test(self, package: Path) -> None:
        job = replace(
            self._job,
            environment=self._enter("testing") | fault_variables(self._request),
            keep_calls=str(calls_path(package)) if self._cell.is_reference else "",
            compare_with=str(self._reference_calls() or ""),
        )
        report, error = run_tests(
            package,
            job,
            channels=self._channels,
            folder=self._folder,
            log=self._log,
            launcher=self._launcher,
        )
        self._cell.tests = report.get("tests")
        if self._cell.tests:
            add_result(package, report)
            apply_test_record(package)
        if error:
            raise error

    def _check(self, package: Path, *, is_new: bool) -> dict[str, object]:
        """Audits and tests it. Returns what its build record says of that."""
        audit = self._audit(package)
        if self._request.runner != "none":
            self._test(package)
        elif is_new:
            add_result(package, UNTESTED)
        require_tested(package, self._request.require, allow_untested=True)
        return {"audit": audit, "checked_by": checking_code()}

    def run(self) -> None:
        cell, request = self._cell, self._request
        with locked(cache_root() / "locks" / self._log.stem, holder="another build of this cell"):
            stock = Channel(request.channel).stock({cell.name})
            if take_from_channel(cell, request, stock):  # another build got there while this one waited
                cell.status = "cached"
                return
            shutil.rmtree(self._folder, ignore_errors=True)
            self._log.unlink(missing_ok=True)
            lacks_only_companions = is_checked(cell, request)
            found, cell.package, cell.log = cell.package, None, self._log
            own = self._prepare()
            package = found or self._build()
            record = (read_build_record(package) or {}) if found else {}
            if not lacks_only_companions:
                record |= self._check(package, is_new=not found)
            self._enter("indexing")
            own += companion_packages(cell, package, own, self._launcher)
            record |= {"inputs": cell.inputs, "variant": cell.variant, "findings": cell.findings}
            if "slow" not in record:
                record["slow"] = find_slow_kernels(package)
            record["source_digest"] = source_digest(cell, request)
            to_run = set(map(spec_name, self._recipe.specs("run")))
            record["needs"] = [other.name for other in cell.prerequisites if other.name in to_run]
            record["companions"] = sorted({place_of(path) for path in own})
            write_build_record(package, record)
            add_with_labels(request.channel, [*own, package])
            cell.package = request.channel / package.parent.name / package.name
            cell.status = "cached" if lacks_only_companions else "built"
            shutil.rmtree(self._folder, ignore_errors=True)
