"""Finds a project's own pytest settings, and calls pytest as its authors do."""

from __future__ import annotations

import configparser
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rocm_env.core.errors import GpuTestError, InputError
from rocm_env.core.text import read_toml, read_user_text
from rocm_env.settings.recipe_file import FILE_NAME
from rocm_env.settings.suite import SuiteSettings

_EVEN_IF_EMPTY = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_DEFAULTS = {
    "python_files": "test_*.py *_test.py",
    "python_classes": "Test",
    "python_functions": "test",
    "norecursedirs": "*.egg .* _darcs build CVS dist node_modules venv {arch}",
}


@dataclass(frozen=True)
class PytestSettings:
    file: Path | None = None
    values: dict[str, Any] = field(default_factory=dict)

    def words(self, key: str) -> list[str]:
        value = self.values.get(key, _DEFAULTS.get(key, ""))
        try:
            return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value))
        except ValueError as error:
            raise InputError(f"pytest's {key} in {self.file} cannot be read: {error}.") from None

    def test_paths(self, root: Path) -> list[str]:
        """Those of `testpaths` that exist."""
        inside = (word for word in self.words("testpaths") if not os.path.isabs(word))
        found = (
            path for word in inside for path in ([root] if Path(word) == Path() else sorted(root.glob(word)))
        )
        return [path.relative_to(root).as_posix() for path in found]


def _table(file: Path) -> dict[str, Any] | None:
    if file.suffix == ".toml":
        document = read_toml(file)
        table = (document.get("tool", {}) if file.name == "pyproject.toml" else document).get("pytest")
        return dict(table.get("ini_options", table)) if isinstance(table, dict) else None
    section, text = "tool:pytest" if file.suffix == ".cfg" else "pytest", read_user_text(file)
    if f"[{section}]" not in text:
        return None
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise InputError(f"{file} cannot be read: {str(error).splitlines()[0]}") from None
    return dict(parser[section]) if section in parser else None


def find_pytest_settings(start: Path, top: Path) -> PytestSettings:
    """Those of the nearest folder from `start` up to `top`. pytest itself would look above `top` too."""
    for folder in (each for each in (start, *start.parents) if each.is_relative_to(top)):
        for file in (folder / name for name in (*_EVEN_IF_EMPTY, "pyproject.toml", "tox.ini", "setup.cfg")):
            if file.is_file() and ((table := _table(file)) is not None or file.name in _EVEN_IF_EMPTY):
                return PytestSettings(file, table or {})
    return PytestSettings()


@dataclass(frozen=True)
class SuiteCall:
    arguments: list[str]
    cwd: Path
    has_doctests: bool


def suite_call(suite: SuiteSettings, files: Path) -> SuiteCall:
    """The table's paths start at `files`. pytest runs in its `root`, which as a path means no argument."""
    places = [files / path.partition("::")[0] for path in suite.paths]
    for path in (path for path, place in zip(suite.paths, places, strict=True) if not place.exists()):
        raise GpuTestError(
            f"test.paths in {FILE_NAME} names {path}, which is not among the test's files.",
            "Correct it, or list it under tests.files in the recipe.",
        )
    cwd = files / suite.root
    own = find_pytest_settings(places[0] if places else cwd, files)
    paths = []
    for path, place in zip(suite.paths, places, strict=True):
        if suite.root and place == cwd:
            paths += own.test_paths(cwd) or ["."]
        else:
            paths.append(os.path.relpath(place, cwd) + "".join(path.partition("::")[1:]))
    rootdir = own.file.parent if own.file and suite.root else cwd
    arguments = [f"--rootdir={rootdir}", f"--confcutdir={files}", "-c", str(own.file or os.devnull)]
    arguments += [*(f"--ignore={files / path}" for path in suite.ignore), *suite.arguments]
    if places != [cwd] or not suite.root:
        arguments += paths
    return SuiteCall(arguments, cwd, "--doctest-modules" in [*own.words("addopts"), *suite.arguments])
