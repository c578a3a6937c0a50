"""Which of rocm-env's own files can change a package, and which only the verdict on one."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from rocm_env.core.digests import tree_digest, tree_files, value_digest

PACKAGE = Path(__file__).resolve().parents[1]
# Imports, and modules that are named in text to be run by another process.
_NAMED = re.compile(rb"\brocm_env\.(\w+)(?:\.(\w+)| import (\([^)]*\)|[^\n]*))?")
# Of these, only the modules that are reached count. Any other sub-package counts whole, data files included.
_BY_MODULE = ("core", "settings", "steps", "sources")


def _parts_named_in(part: Path, package: Path) -> set[Path]:
    files = [part] if part.is_file() else [part / name for name in tree_files(part) if name.endswith(".py")]
    found = set()
    for top, module, imported in (match for file in files for match in _NAMED.findall(file.read_bytes())):
        folder = package / top.decode()
        if folder.name in _BY_MODULE:
            names = re.findall(r"\w+", (module or imported).decode())
            found |= {folder / f"{name}{suffix}" for name in names for suffix in ("", ".py")}
        else:
            found.add(folder)
    return {path for path in found if path.exists()}


def reached_from(entries: Iterable[str], package: Path = PACKAGE) -> list[Path]:
    """The sub-packages and modules that these need, directly or not."""
    reached, waiting = set[Path](), {package / entry for entry in entries}
    while waiting:
        reached |= waiting
        waiting = {other for part in waiting for other in _parts_named_in(part, package)} - reached
    return sorted(reached)


def _digest(parts: Iterable[Path], package: Path) -> str:
    return value_digest([(part.relative_to(package).as_posix(), tree_digest(part)) for part in parts])


@functools.cache
def building_code(package: Path = PACKAGE) -> str:
    """A digest of what the build step runs. The steps' entry point also imports the test step."""
    entry_points = [package / "__init__.py", package / "steps/main.py"]
    # A warm-up runs on the simulator, but only what it compiles goes into the package.
    parts = [part for part in reached_from(["steps/build_step.py"], package) if part.name != "simulator"]
    return _digest([*entry_points, *parts], package)


@functools.cache
def checking_code(package: Path = PACKAGE) -> str:
    """A digest of what the audit and the test step run."""
    return _digest(reached_from(["audit", "steps/test_step.py"], package), package)
