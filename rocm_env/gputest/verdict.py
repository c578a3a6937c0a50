"""What a test run shows, and whether that is enough."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from rocm_env.binary.kernels import LIBRARY_NAMESPACES, function_name
from rocm_env.core.errors import GpuTestError
from rocm_env.gputest.journal import Outcome
from rocm_env.settings.recipe_file import FILE_NAME
from rocm_env.settings.suite import SuiteSettings, matching_kernel, matching_test

RESULTS = ("passed", "failed", "skipped")
_SHOWN = 5
_SIGNS = {
    "races": re.compile("with no barrier in between"),
    "stray_reads": re.compile(r"\) reads \d+ bytes at offset \S+ of an allocation"),
    "partial_barriers": re.compile("went past a barrier|waits at another barrier"),
}


@dataclass
class Run:
    """One run of the suite, on the code for one arch."""

    arch: str
    device: str
    kernels: set[str]
    launches: Counter[str] = field(default_factory=Counter)
    outcomes: list[Outcome] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)

    def with_result(self, result: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.result == result]

    @property
    def functions_never_launched(self) -> list[str]:
        """The project's own `__global__` functions of which no instantiation ran."""
        idle = set(map(function_name, self.kernels)) - set(map(function_name, self.launches))
        return sorted(name for name in idle if not name.startswith(LIBRARY_NAMESPACES))

    def as_json(self) -> dict[str, object]:
        return {
            "gfx": self.arch,
            "device": self.device,
            "versions": self.versions,
            "outcomes": [
                {key: value for key, value in asdict(o).items() if value != ""} for o in self.outcomes
            ],
            "launched": dict(sorted(self.launches.items())),
            "never_launched": sorted(self.kernels - set(self.launches)),
        }


def _listed(lines: Sequence[str]) -> str:
    more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
    return "".join(f"\n  {line}" for line in (*lines[:_SHOWN], *more))


def _described(outcomes: Sequence[Outcome]) -> str:
    return _listed([f"{each.test}: {' '.join(each.message.split())[:400]}" for each in outcomes])


def _remedy(failed: Sequence[Outcome]) -> str:
    checks = [check for check, sign in _SIGNS.items() if any(sign.search(each.message) for each in failed)]
    return "".join(
        f"If that is known to be harmless, name the kernel under [test.tolerate.{check}] in {FILE_NAME}."
        for check in checks[:1]
    )


def check_run(run: Run, runner: str, settings: SuiteSettings, *, has_device_code: bool) -> None:
    where, skipped = f"on {run.arch} ({runner})", run.with_result("skipped")
    if failed := run.with_result("failed"):
        raise GpuTestError(
            f"{len(failed)} of {len(run.outcomes)} tests failed {where}:{_described(failed)}", _remedy(failed)
        )
    if not run.outcomes:
        raise GpuTestError(f"pytest found no tests {where}.", f"Check test.paths in {FILE_NAME}.")
    if not run.with_result("passed"):
        raise GpuTestError(f"Every test was skipped {where}:{_described(skipped)}")
    if has_device_code and not run.launches:
        raise GpuTestError(
            f"The tests that ran launched no kernel of the package {where}, so its GPU code is untested."
            + (f" These were skipped:{_described(skipped)}" if skipped else ""),
            "Run tests that use the `cuda` device.",
        )
    if settings.skips is not None:
        expected = [*settings.skips, *settings.leave_out]
        if unlisted := [outcome for outcome in skipped if not matching_test(expected, outcome.test)]:
            raise GpuTestError(
                f"{len(unlisted)} tests were skipped {where} that the recipe does not list:"
                + _described(unlisted),
                f"If that is right, list them with a reason under [test.skips] in {FILE_NAME}.",
            )
    if (excused := settings.never_launched) is not None:
        idle = [name for name in run.functions_never_launched if not matching_kernel(excused, name)]
        if idle:
            raise GpuTestError(
                f"No test launched these kernels {where}:{_listed(idle)}",
                f"Add a test, or list them with a reason under [test.never_launched] in {FILE_NAME}.",
            )


def summary(runner: str, status: str, runs: Sequence[Run]) -> dict[str, Any]:
    """`status` is passed, failed or import only. Counts add up over the archs; kernels count once."""
    kernels = {symbol for run in runs for symbol in run.kernels}
    skips = Counter(outcome.message for run in runs for outcome in run.with_result("skipped"))
    return {
        "runner": runner,
        "status": status,
        **{result: sum(len(run.with_result(result)) for run in runs) for result in RESULTS},
        "kernel_launches": sum(run.launches.total() for run in runs),
        "kernels_launched": len({symbol for run in runs for symbol in run.launches} & kernels),
        "kernels_total": len(kernels),
        "functions_never_launched": sorted({name for run in runs for name in run.functions_never_launched}),
        "skip_reasons": dict(skips.most_common()),
        "warnings": sum(bool(outcome.warning) for run in runs for outcome in run.outcomes),
        "gfx": [run.arch for run in runs],
        "devices": [run.device for run in runs],
    }
