"""Files that a project takes from other folders of its repository, such as `../common/kernels.h`.

They travel inside the project's copy, where they are ported with it. The build step, which imports
this module, links them back to their places around the project.
"""

from __future__ import annotations

import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from rocm_env.core.system import link
from rocm_env.inventory.files import file_names
from rocm_env.inventory.includes import included_names
from rocm_env.inventory.roles import C_SUFFIXES

SIBLINGS = ".rocm-env-siblings"  # hidden, so that no glob of a build script finds it
PLACE = ".rocm-env-place"  # holds the project's path from the top of the siblings
_COPY = ".repository"
_SCRIPTS = ("setup.py", "setup.cfg", "pyproject.toml", "CMakeLists.txt")
_LEVELS_WITHOUT_GIT = 3
_UPWARDS = re.compile(r"(?:\.\./)+[\w][\w./+-]*")
# `"a", "b"` and `"a" / "b"` are how scripts spell a/b.
_JOINED = re.compile(r"""(?<=\.\.)["']\s*[,/]\s*["']""")
_LITERAL = re.compile(r"""["'}]/?(\w[\w./+-]*)["']""")


def _c_files(folder: Path) -> Iterator[Path]:
    return (folder / name for name in file_names(folder) if name.endswith(C_SUFFIXES))


def _named_by_scripts(root: Path, repository: Path | None) -> Iterator[Path]:
    for script in (root / name for name in _SCRIPTS if (root / name).is_file()):
        text = _JOINED.sub("/", script.read_text("utf-8", errors="replace"))
        yield from (root / way for way in _UPWARDS.findall(text))
        if repository and re.search(r"\.parent\.parent|\.parents\[|dirname\(\s*[\w.]*dirname\(|pardir", text):
            above = [folder for folder in root.parents if folder.is_relative_to(repository)]
            for name in (name for name in _LITERAL.findall(text) if not os.path.exists(root / name)):
                yield from (folder / name for folder in above)


def find_siblings(root: Path, files: Iterable[Path], repository: Path | None) -> list[Path]:
    """What includes and build scripts name outside `root`. Without a repository, only C code."""
    top = repository or root.parents[:_LEVELS_WITHOUT_GIT][-1]
    if top == root:
        return []
    found: set[Path] = set()
    unread = [path for path in files if path.name.endswith(C_SUFFIXES)]

    def take(named: Path) -> None:
        path = Path(os.path.normpath(named))
        if top not in path.parents or path.is_relative_to(root) or root.is_relative_to(path):
            return
        for file in _c_files(path) if os.path.isdir(path) else [path]:
            is_code = file.name.endswith(C_SUFFIXES)
            if file not in found and os.path.isfile(file) and (is_code or repository):
                found.add(file)
                unread.extend([file] if is_code else [])

    for named in _named_by_scripts(root, repository):
        take(named)
    while unread:
        file = unread.pop()
        for name, _ in included_names(file.read_bytes()):
            if ".." in name or file in found:
                take(file.parent / name if os.path.exists(file.parent / name) else root / name)
    return sorted(found)


def with_empty_submodules(repository: Path) -> str:
    """Its .gitmodules, in which only the lines that name an empty folder are left."""
    listing = repository / ".gitmodules"
    lines = listing.read_text("utf-8", errors="replace").split("\n") if listing.is_file() else []
    paths = [re.fullmatch(r"\s*path\s*=\s*(.*?)\s*", line) for line in lines]
    kept = [path[0] if path and not any((repository / path[1]).glob("*")) else "" for path in paths]
    return "\n".join(kept) if any(kept) else ""


def top_of_copy(project: Path) -> Path | None:
    """The folder that holds the project and its siblings, if `among_siblings` put it there."""
    return next((folder for folder in project.parents if folder.name == _COPY), None)


def name_in_repository(project: Path, name: str) -> str:
    """`../common/kernels.h` for a sibling that travels in the project, or that a build finds beside it."""
    top = top_of_copy(project)
    if top and Path(name).is_relative_to(top):
        name = Path(os.path.relpath(name, project)).as_posix()
    if not name.startswith(f"{SIBLINGS}/"):
        return name
    return posixpath.relpath(name.removeprefix(SIBLINGS), "/" + (project / PLACE).read_text("utf-8"))


def among_siblings(project: Path) -> Path:
    """Where to build: the project itself, or a copy beside which its siblings stand as they did."""
    if not (project / PLACE).is_file():
        return project
    top = project.with_name(_COPY)
    shutil.rmtree(top, ignore_errors=True)
    place = Path(shutil.copytree(project, top / (project / PLACE).read_text("utf-8"), symlinks=True))
    for file in [path for path in (place / SIBLINGS).rglob("*") if path.is_file()]:
        outside = top / file.relative_to(place / SIBLINGS)
        outside.parent.mkdir(parents=True, exist_ok=True)
        link(outside, os.path.relpath(file, outside.parent))
    return place
