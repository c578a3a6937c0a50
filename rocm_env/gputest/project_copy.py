"""A copy of the project to run tests in, in which `import` finds the installed package."""

from __future__ import annotations

import json
import re
import shutil
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from rocm_env.core.system import link
from rocm_env.gputest.package import InstalledPackage
from rocm_env.settings.suite import KEPT_NOTES, KEPT_PROJECT

_IS_TEST_CODE = re.compile(rb"(?m)^\s*(?:async )?def test|^class Test|TestCase\b|^(?:import|from) pytest\b")


@dataclass(frozen=True)
class Kept:
    """What the build step noted for the tests. A package of an older rocm-env has no such notes."""

    command: str = ""
    project: str = "project"  # the name of its folder
    too_large: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)


def read_kept(package: InstalledPackage) -> Kept:
    path = package.handover / KEPT_NOTES
    return Kept(**json.loads(path.read_bytes())) if path.exists() else Kept()


def copy_project(package: InstalledPackage, folder: Path, copy: Path, *, with_project: bool) -> Path:
    """Fills `copy` with the project, and over it the recipe's test files from `folder`. Returns its root."""
    root = copy / read_kept(package).project
    if with_project:
        root.mkdir(parents=True)
    if with_project and (package.handover / KEPT_PROJECT).exists():
        with tarfile.open(package.handover / KEPT_PROJECT) as tar:
            tar.extractall(root, filter="data")
    shutil.copytree(folder, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns(package.handover.name))
    return root


def _is_for_tests(path: Path, root: Path) -> bool:
    words = re.split(r"[\W_]+", path.relative_to(root).as_posix().partition("/")[2])
    is_named_so = not {"test", "tests", "testing", "conftest"}.isdisjoint(words)
    return is_named_so or bool(_IS_TEST_CODE.search(path.read_bytes()))


def _link_installed(package: InstalledPackage, name: str, root: Path) -> None:
    for file in package.files:
        if re.match(rf"{re.escape(name)}[/.]", file) and "__pycache__" not in file:
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).unlink(missing_ok=True)
            link(root / file, package.site_packages / file)


def _sources_of(name: str, installed: set[str], folder: Path) -> list[Path]:
    """The folders that `import name` could find. A namespace package's are known by their modules."""
    sources = {path.parent for path in folder.glob(f"**/{name}/__init__.py")}
    if f"{name}/__init__.py" not in installed:
        modules = [file for file in installed if file.startswith(f"{name}/") and file.endswith(".py")]
        portions = folder.glob(f"*/**/{name}")
        sources.update(path for path in portions if any((path.parent / file).is_file() for file in modules))
    return sorted(path for path in sources if not (path.parent / "__init__.py").exists())


def graft_package(
    package: InstalledPackage, folder: Path, *, for_pytest: bool, doctests: bool = False
) -> None:
    """Keeps the package's sources below `folder` from hiding the installed files, or any that those lack.

    A folder without `__init__.py` gives way to the installed package. One that holds tests must stay a
    package, for their relative imports, so it becomes a mirror of the installed one. So does a namespace
    package, which Python would join to the installed one.
    """
    installed = set(package.files)
    for name in package.imports:
        for source in _sources_of(name, installed, folder):
            root, modules = source.parent, sorted(filter(Path.is_file, source.rglob("*.py")))
            for_tests = {path for path in modules if for_pytest and _is_for_tests(path, root)}
            if not for_tests and not doctests and f"{name}/__init__.py" in installed:
                (source / "__init__.py").unlink()
                continue
            for path in modules:
                if path not in for_tests and path.relative_to(root).as_posix() not in installed:
                    path.unlink()
            _link_installed(package, name, root)
        if f"{name}.py" in installed:
            for module in [*folder.glob(f"*/{name}.py"), *folder.glob(f"*/src/{name}.py")]:
                _link_installed(package, name, module.parent)
