"""The [test] table of a recipe's rocm-env.toml."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from rocm_env.core.errors import InputError, suggestion
from rocm_env.settings.recipe_file import FILE_NAME, read_recipe_table

Reasons = dict[str, str]

# The simulator's checks that a recipe can switch off for a kernel.
CHECKS = ("stray_reads", "races", "partial_barriers")


@dataclass(frozen=True)
class SuiteSettings:
    paths: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    python_path: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    test_seconds: int = 600
    kernel_seconds: int = 60
    leave_out: Reasons = field(default_factory=dict)
    skips: Reasons | None = None  # None: skips are recorded, and not judged
    never_launched: Reasons | None = None
    tolerate: dict[str, Reasons] = field(default_factory=dict)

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


def _are_reasons(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(text, str) and text.strip() for text in value.values())


def _what_is_wrong(key: str, value: Any) -> str:
    if key in ("paths", "arguments", "python_path"):
        return (
            "" if isinstance(value, list) and all(isinstance(v, str) for v in value) else "a list of strings"
        )
    if key.endswith("_seconds"):
        return "" if type(value) is int and value > 0 else "a whole number above 0"
    if key == "environment":
        right = isinstance(value, dict) and all(isinstance(text, str) for text in value.values())
        return "" if right else "a table of strings"
    if key == "tolerate":
        right = isinstance(value, dict) and all(k in CHECKS and _are_reasons(v) for k, v in value.items())
        return "" if right else f'tables named {", ".join(CHECKS)}, of `kernel = "reason"`'
    return "" if _are_reasons(value) else 'a table of `"name" = "reason"`'


def read_suite_settings(folder: Path) -> SuiteSettings:
    table, known = read_recipe_table(folder, "test"), [each.name for each in fields(SuiteSettings)]
    for key, value in table.items():
        if key not in known:
            raise InputError(
                f"[test] in {FILE_NAME} has the unknown key {key!r}.",
                f"{suggestion(key, known)}The keys are {', '.join(known)}.",
            )
        if expected := _what_is_wrong(key, value):
            raise InputError(f"test.{key} in {FILE_NAME} must be {expected}.")
    return SuiteSettings(**table)
