"""Has a project's own back end build a wheel, without isolation, and installs it."""

from __future__ import annotations

import os
import py_compile
import subprocess
import sys
import zipfile
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from rocm_env.core.errors import BuildError
from rocm_env.core.files import write_file
from rocm_env.core.process import capture
from rocm_env.core.system import MODULE_SUFFIXES
from rocm_env.core.text import read_toml

_CALL_BACK_END = """
import functools, importlib, sys
output, back_end, *folders = sys.argv[1:]
sys.path[:1] = folders
module, _, attributes = back_end.partition(":")
hooks = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
hooks.build_wheel(output)
"""


def build_wheel(
    python: Path, project: Path, output: Path, variables: Mapping[str, str]
) -> tuple[Path | None, str]:
    """The wheel, or None if the build fails, and the end of its output. All of that goes to ours too."""
    pyproject = project / "pyproject.toml"
    if not pyproject.exists() and not (project / "setup.py").exists():
        raise BuildError("The project has neither a setup.py nor a pyproject.toml.")
    system = read_toml(pyproject).get("build-system", {}) if pyproject.exists() else {}
    back_end = system.get("build-backend", "setuptools.build_meta:__legacy__")
    folders = [project / folder for folder in system.get("backend-path", [])]
    output.mkdir(parents=True, exist_ok=True)
    command = [python, "-u", "-c", _CALL_BACK_END, output, back_end, *folders]
    last_lines: deque[bytes] = deque(maxlen=20_000)
    with subprocess.Popen(
        command, cwd=project, env=variables,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ) as process:  # fmt: skip
        for line in process.stdout or ():
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
            last_lines.append(b"  " + line[:300].rstrip())
    wheel = None if process.returncode else next(output.glob("*.whl"), None)
    return wheel, b"\n".join(last_lines).decode(errors="replace")


def _make_relocatable(launcher: Path) -> None:
    """On Windows a script is an .exe with its Python's path inside, which no installer would rewrite."""
    way = f"#!<launcher_dir>\\{os.path.relpath(sys.executable, launcher.parent)}"
    write_file(launcher, launcher.read_bytes().replace(f"#!{sys.executable}".encode(), way.encode()))


def install_wheel(wheel: Path, prefix: Path) -> list[str]:
    """Returns the files that now lie in site-packages, relative to it."""
    command = [
        sys.executable,
        "-m",
        "installer",
        "--no-compile-bytecode",
        "--prefix",
        str(prefix),
        str(wheel),
    ]
    before = set(prefix.glob("Scripts/*.exe"))
    capture(command, error=BuildError)
    for launcher in set(prefix.glob("Scripts/*.exe")) - before:
        _make_relocatable(launcher)
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
    files = []
    for name in names:
        top, _, rest = name.partition("/")
        if not top.endswith(".data"):
            files.append(name)
        elif rest.startswith(("purelib/", "platlib/")):
            files.append(rest.partition("/")[2])
    return sorted(files)


def compile_bytecode(site_packages: Path, files: list[str]) -> None:
    """Tied to the source's hash. rattler-build's holds the time of the build, so no rebuild would match."""
    by_hash = py_compile.PycInvalidationMode.CHECKED_HASH
    for name in files:
        if name.endswith(".py"):
            py_compile.compile(str(site_packages / name), dfile=name, invalidation_mode=by_hash, quiet=2)


def top_level_modules(files: list[str]) -> list[str]:
    tops = {name.partition("/")[0].partition(".")[0] for name in files if name.endswith(MODULE_SUFFIXES)}
    return sorted(name for name in tops if name.isidentifier())
