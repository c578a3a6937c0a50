"""What the build step packs for the test step: the project as its authors have it, and a recording."""

from __future__ import annotations

import os
import re
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

from rocm_env.core.errors import InputError
from rocm_env.core.files import write_json
from rocm_env.core.job import Job
from rocm_env.core.not_source import is_not_source
from rocm_env.port.vendored import library_folder
from rocm_env.settings.recipe_file import FILE_NAME
from rocm_env.settings.suite import KEPT_NOTES, KEPT_PROJECT, KEPT_RECORDING, read_suite_settings
from rocm_env.sources.siblings import C_SUFFIXES

MAX_PROJECT_BYTES = 64 << 20
_MAX_OFFERS = 5
_TEST_FOLDERS = frozenset({"test", "tests", "testing"})
_PYTEST_FILES = (".pytest.ini", ".pytest.toml", ".coveragerc")
_DEFINES_TESTS = re.compile(rb"(?m)^\s*(?:async )?def test|^class Test|TestCase\b")
_ACTS = re.compile(rb"(?m)^(?:if __name__ ==|assert\b|for |with |[\w.]+\()")


def _files(project: Path) -> Iterator[Path]:
    """Hidden files stay out, except among tests: a package is passed around, and they often hold secrets."""
    for parent, folders, names in os.walk(project):
        among_tests = not _TEST_FOLDERS.isdisjoint(Path(parent).relative_to(project).parts)
        for name in sorted(folders + names):
            path = Path(parent, name)
            hidden = (
                name.startswith(".") and name not in _PYTEST_FILES and (name == ".env" or not among_tests)
            )
            is_library = library_folder(path.relative_to(project).as_posix()) and path.suffix in C_SUFFIXES
            if name in folders and (hidden or is_not_source(path)):
                folders.remove(name)
            elif (
                not hidden
                and not is_library
                and (path.is_file() or path.is_symlink())
                and path.resolve().is_relative_to(project)
            ):
                yield path
        folders.sort()


def _pack(project: Path, archive: Path) -> list[str]:
    """Returns the files that did not fit, which are the largest."""
    room, too_large = MAX_PROJECT_BYTES, []
    with tarfile.open(archive, "w") as tar:
        for path in sorted(_files(project), key=lambda path: path.lstat().st_size):
            member = tarfile.TarInfo(path.relative_to(project).as_posix())
            if path.is_symlink():
                member.type, member.linkname = tarfile.SYMTYPE, os.path.relpath(path.resolve(), path.parent)
                tar.addfile(member)
            elif (room := room - path.stat().st_size) < 0:
                too_large.append(member.name)
            else:
                member.size, member.mode = path.stat().st_size, 0o755 if os.access(path, os.X_OK) else 0o644
                with path.open("rb") as content:
                    tar.addfile(member, content)
    return too_large


def script_tests(project: Path) -> list[str]:
    """Scripts that look like tests, and in which pytest would find none."""
    found = []
    for path in _files(project):
        name = path.relative_to(project)
        is_placed = not _TEST_FOLDERS.isdisjoint(name.parts) or (len(name.parts) == 1 and "test" in path.stem)
        if (
            is_placed
            and path.suffix == ".py"
            and path.stem not in ("conftest", "__init__")
            and path.is_file()
        ):
            text = path.read_bytes()
            if _ACTS.search(text) and (b"__main__" in text or not _DEFINES_TESTS.search(text)):
                found.append(name.as_posix())
    return found[:_MAX_OFFERS]


def keep_for_tests(job: Job, project: Path, recipe: Path, handover: Path) -> None:
    """Call it before the project is ported. The command line's choices go before the recipe's."""
    settings = read_suite_settings(recipe)
    handover.mkdir(parents=True, exist_ok=True)
    if job.replay:
        shutil.copyfile(job.replay, handover / KEPT_RECORDING)
    elif settings.replay:
        places = [recipe / settings.replay, project / settings.replay.removeprefix(f"{project.name}/")]
        if not (recording := next(filter(Path.is_file, places), None)):
            raise InputError(
                f"test.replay in {FILE_NAME} names {settings.replay}, which is not beside the recipe.",
                "`rocm-env record` makes such a file.",
            )
        shutil.copyfile(recording, handover / KEPT_RECORDING)
    command = job.test_command or settings.command
    needs_project = command or (settings.root and settings.has_suite)
    notes = {
        "command": command,
        "project": settings.root or project.name,
        "too_large": _pack(project.resolve(), handover / KEPT_PROJECT) if needs_project else [],
        "scripts": script_tests(project.resolve()),
    }
    write_json(handover / KEPT_NOTES, notes)
