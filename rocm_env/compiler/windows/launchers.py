"""Writes real .exe files that run a line of Python. A .bat file would mangle quotes and long lines."""

from __future__ import annotations

import io
import sys
import zipfile
from pathlib import Path

from rocm_env.core.files import write_file


def write_executable(path: Path, code: str) -> None:
    """A script's launcher runs the Python that its last line names, on the archive that follows that."""
    from installer.scripts import Script  # only a build's own environment has it

    python = f'"{sys.executable}" -I -B -X utf8'
    _, stock = Script(path.stem, "sys", "exit", section="console").generate(python, kind="win-amd64")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as content:
        content.writestr("__main__.py", code)
    write_file(path, stock[: stock.index(b"\n", stock.rindex(python.encode())) + 1] + archive.getvalue())
