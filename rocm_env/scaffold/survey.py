"""Looks through a project for its tests, its build system and the modules that it imports."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rocm_env.core.digests import tree_files
from rocm_env.port.vendored import library_folder
from rocm_env.project.loads.finding import loading_files, loads_at_import
from rocm_env.scaffold.metadata import read_loosely
from rocm_env.scaffold.setup_script import imported_modules, parse_python

_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|tests?\.py")
_TEST_FOLDERS = ("test", "tests", "testing")
_BUILD_FILES = ("setup.py", "pyproject.toml")
_NOT_SHIPPED = frozenset(
    {"docs", "doc", "examples", "example", "benchmarks", "benchmark", "scripts", "tools"}
)
_USES_TORCH = re.compile(
    r"""\b(?:import|from) torch\b|find_package\(\s*Torch|#\s*include\s*[<"](?:torch|ATen|c10)/"""
)


@dataclass(frozen=True)
class Survey:
    uses_torch: bool
    uses_cmake: bool
    tests: list[str]  # folders and files, relative to the root
    build_imports: list[str]
    entry_imports: list[str]  # of the packages' own __init__.py
    package_imports: list[str]
    test_imports: list[str]
    loads_kernels: bool  # as it runs, so that its build will import it


def _is_test(root: Path, path: PurePosixPath) -> bool:
    if not _TEST_FILE.fullmatch(path.name) or _NOT_SHIPPED.intersection(path.parts):
        return False
    return bool(re.search(r"(?m)^\s*(?:async )?def test|^class Test|TestCase\b", read_loosely(root / path)))


def _test_path(path: PurePosixPath) -> str:
    """The outermost folder of tests that holds the file, or else the file."""
    return str(next((folder for folder in reversed(path.parents) if folder.name in _TEST_FOLDERS), path))


def survey(root: Path) -> Survey:
    files = [PurePosixPath(name) for name in tree_files(root) if not library_folder(name)]
    inner_projects = {path.parent for path in files if path.name in _BUILD_FILES and len(path.parts) > 1}
    scripts = [path for path in files if path.suffix == ".py" and inner_projects.isdisjoint(path.parents)]
    tests = sorted({_test_path(path) for path in scripts if _is_test(root, path)})
    of_tests = {path for path in scripts if any(map(path.is_relative_to, tests))}
    packages = {path.parent for path in scripts if path.name == "__init__.py"}
    shipped = [
        path
        for path in scripts
        if path.parent in packages and path not in of_tests and not _NOT_SHIPPED.intersection(path.parts)
    ]
    loading = [PurePosixPath(name) for name in loading_files(root, map(str, scripts))]
    own = {part for path in scripts for part in (*path.parent.parts, path.stem)} | set(
        sys.stdlib_module_names
    )
    own |= {
        "distutils",
        *re.findall(r"""Extension\(\s*(?:name\s*=\s*)?["'](\w+)""", read_loosely(root / "setup.py")),
    }

    def imports(paths: Iterable[PurePosixPath]) -> list[str]:
        return sorted({name for path in paths for name in imported_modules(parse_python(root / path))} - own)

    build_files = [path for path in files if str(path) == "setup.py" or path.name == "CMakeLists.txt"]
    kernels = [path for path in files if path.suffix in (".cu", ".cuh", ".hip")]
    setup_and_pyproject = read_loosely(root / "setup.py") + read_loosely(root / "pyproject.toml")
    entries = [path for path in shipped if path.name == "__init__.py" and path.parent.parent not in packages]
    return Survey(
        uses_torch=any(
            _USES_TORCH.search(read_loosely(root / path)) for path in (*build_files, *kernels, *loading)
        ),
        uses_cmake=(root / "CMakeLists.txt").is_file()
        and bool(re.search(r"cmake|scikit.build|skbuild", setup_and_pyproject, re.IGNORECASE)),
        tests=tests,
        build_imports=imports([PurePosixPath("setup.py")]),
        entry_imports=imports([*entries, *(path for path in loading if loads_at_import(root / path))]),
        package_imports=imports([*shipped, *loading]),
        test_imports=imports(of_tests),
        loads_kernels=bool(loading),
    )
