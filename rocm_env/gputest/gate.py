"""Decides from its record whether a package was tested well enough to go on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rocm_env.core.errors import GpuTestError
from rocm_env.gputest.record import LEVELS, Result, read_results
from rocm_env.gputest.verdict import PARTLY_TESTED, QUALIFIED, remarks


def standing_results(results: Sequence[Result]) -> list[Result]:
    """The latest result of each runner for each arch. A runner that could not start tested nothing."""
    latest = {(r["tests"]["runner"], arch): r for r in results for arch in r["tests"].get("gfx", [])}
    return [result for result in results if any(result is each for each in latest.values())]


def best_runner(package: Path) -> str | None:
    """The most trusted runner on which the package's tests pass."""
    tests = [result["tests"] for result in standing_results(read_results(package))]
    return max(
        (each["runner"] for each in tests if each["status"] == "passed"), key=LEVELS.index, default=None
    )


def require_tested(package: Path, level: str | None = None, *, allow_untested: bool = False) -> None:
    """Raises unless the tests pass at `level` or above, and their latest run failed on no runner.

    If no `level` is asked for, a package that is partly tested goes through, and with `allow_untested` one
    that has no pass.
    """
    results = read_results(package)
    for tests in (result["tests"] for result in standing_results(results)):
        if tests["status"] == "failed":
            raise GpuTestError(
                f"The tests of {package.name} failed on {', '.join(tests['gfx'])} ({tests['runner']}).",
                f"Mend it, or run `rocm-env test {package} --runner {tests['runner']}` again.",
            )
    best, statuses = best_runner(package), {each["tests"]["status"] for each in standing_results(results)}
    if not level and PARTLY_TESTED in statuses:
        return
    if best is None and (level or not allow_untested):
        for tests in (result["tests"] for result in standing_results(results)):
            if tests["status"] in QUALIFIED:
                raise GpuTestError(
                    "\n  ".join(
                        [f"{package.name} has no clean pass on the {tests['runner']}:", *remarks(tests)]
                    ),
                    f"Run `rocm-env test {package} --runner hardware` on a machine with that GPU"
                    + ("." if level else ", or accept it with --allow-untested."),
                )
        only_imported = any(result["tests"]["status"] == "import only" for result in results)
        raise GpuTestError(
            f"{package.name} is untested"
            + (": it ships no tests, and was only imported." if only_imported else "."),
            "Build it with --test-command or --replay, or give its recipe a test suite."
            if only_imported
            else f"Run `rocm-env test {package} --runner {level or 'auto'}`.",
        )
    if best and level and LEVELS.index(best) < LEVELS.index(level):
        raise GpuTestError(
            f"{package.name} must be tested on {'an emulator or ' * (level == 'emulator')}hardware, "
            f"and passed only on the {best}.",
            f"Run `rocm-env test {package} --runner {level}` on a machine that has it.",
        )
