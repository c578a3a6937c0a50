"""The [test] table of a recipe's rocm-env.toml."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rocm_env.settings.model import POSITIVE, REASONS, TEXT, TEXT_LIST, TEXT_TABLE, Shape, setting, table_of
from rocm_env.settings.recipe_file import read_recipe_settings

Reasons = dict[str, str]

# What the build step leaves for the tests, beside its manifest.
KEPT_PROJECT, KEPT_RECORDING, KEPT_NOTES = "project.tar", "calls.recording", "tests.json"

# The simulator's checks that a recipe can switch off for a kernel.
CHECKS = ("stray_reads", "races", "partial_barriers")
_BY_CHECK = Shape(
    f'tables named {", ".join(CHECKS)}, of `kernel = "reason"`',
    lambda value: isinstance(value, dict) and all(k in CHECKS and REASONS.fits(v) for k, v in value.items()),
)
_TOLERANCES = Shape(
    'a table of `"function" = number`, with numbers between 0 and 1',
    lambda value: isinstance(value, dict) and all(type(v) is float and 0 < v < 1 for v in value.values()),
)
_FOLDER_NAME = Shape(
    "the name of one directory",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"\w[\w.-]*", value)),
)


@dataclass(frozen=True)
class SimulatorSettings:
    leave_out: Reasons = setting(REASONS, {}, "Tests that the simulator leaves out, and other runners run")


@dataclass(frozen=True)
class SuiteSettings:
    root: str = setting(
        _FOLDER_NAME, "", "The directory that gets a copy of the project, and where pytest runs"
    )
    paths: list[str] = setting(TEXT_LIST, [], "Files, directories or test ids for pytest")
    arguments: list[str] = setting(TEXT_LIST, [], "More arguments for pytest, such as `-k` or `--pyargs`")
    ignore: Reasons = setting(REASONS, {}, "Files and directories that pytest must not collect")
    command: str = setting(TEXT, "", "A shell line that counts as one test, as `--test-command`")
    replay: str = setting(TEXT, "", "A recording beside the recipe, as `--replay`")
    tolerance: dict[str, float] = setting(_TOLERANCES, {}, "A function's relative tolerance in a replay")
    pip: list[str] = setting(TEXT_LIST, [], "Requirements that pip installs for the tests alone")
    python_path: list[str] = setting(TEXT_LIST, [], "Directories to put on `PYTHONPATH`")
    environment: dict[str, str] = setting(TEXT_TABLE, {}, "Variables for the tests")
    test_seconds: int = setting(POSITIVE, 600, "Time limit of one test")
    kernel_seconds: int = setting(POSITIVE, 60, "Time limit of one simulated launch")
    leave_out: Reasons = setting(REASONS, {}, "Tests that are not run, and are recorded as skipped")
    skips: Reasons | None = setting(REASONS, None, "Tests that may be skipped; without it, any may")
    never_launched: Reasons | None = setting(
        REASONS, None, "Kernels that need not be launched; without it, any"
    )
    tolerate: dict[str, Reasons] = setting(_BY_CHECK, {}, "Simulator checks to switch off for a kernel")
    known_faults: Reasons = setting(REASONS, {}, "Faults of the project itself, for the record")
    simulator: SimulatorSettings = setting(table_of(SimulatorSettings), SimulatorSettings(), "")

    def left_out_on(self, runner: str) -> Reasons:
        return self.leave_out | (self.simulator.leave_out if runner == "simulator" else {})

    @property
    def has_suite(self) -> bool:
        return bool(self.paths) or "--pyargs" in self.arguments


def _wildcards(pattern: str) -> str:
    return ".*".join(map(re.escape, pattern.split("*")))


def matching_test(patterns: Iterable[str], test: str) -> str | None:
    """A pattern names a folder, file, class or test, from any folder down. Only `*` is special."""
    return next(
        (p for p in patterns if re.search(rf"(^|/){_wildcards(p)}($|::|\[|/)", test, re.DOTALL)), None
    )


def matching_kernel(patterns: Iterable[str], function: str) -> str | None:
    """A pattern may leave out the function's namespaces."""
    return next((p for p in patterns if re.search(rf"(^|::){_wildcards(p)}$", function)), None)


def matching_function(patterns: Iterable[str], function: str) -> str | None:
    """A pattern may leave out the function's modules."""
    return next((p for p in patterns if re.search(rf"(^|\.){_wildcards(p)}$", function)), None)


def read_suite_settings(folder: Path) -> SuiteSettings:
    return read_recipe_settings(SuiteSettings, folder, "test")
