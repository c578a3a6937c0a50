"""A build uses a package's bytecode although the installer rounded the source's time, and only then."""

import os
import py_compile
import subprocess
import sys
from pathlib import Path

import pytest

from rocm_env import project
from rocm_env.project.shim import SETTINGS_VARIABLE

COMPILED_AT = 1_700_000_000
SECOND = 10**9


def imported(folder, *, text="source", later_ns=SECOND, linked=True, in_build=True):
    """The bytecode says one thing and the source another, so that the answer tells which was read."""
    module = folder / "packaged.py"
    module.write_text('print("cached")')
    os.utime(module, (COMPILED_AT + 0.7,) * 2)
    bytecode = folder / f"__pycache__/packaged.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(module, bytecode, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    module.write_text(f'print("{text}")')
    os.utime(module, ns=(COMPILED_AT * SECOND + later_ns,) * 2)
    if linked:
        os.link(module, folder / "in-the-package-cache")
    (folder / "shim.json").write_text("{}")
    variables = {"PYTHONPATH": str(Path(project.__file__).with_name("startup"))}
    variables |= {SETTINGS_VARIABLE: str(folder / "shim.json")} if in_build else {}
    command = [sys.executable, "-B", "-c", "import packaged"]
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).strip()


@pytest.mark.parametrize("later_ns", [0, SECOND], ids=["rounded down", "rounded up"])
def test_an_unpacked_file_runs_from_its_bytecode(tmp_path, later_ns):
    assert imported(tmp_path, later_ns=later_ns) == "cached"


@pytest.mark.parametrize(
    "change",
    [
        {"text": "longer source"},
        {"later_ns": 2 * SECOND},
        {"later_ns": -SECOND},
        {"later_ns": SECOND * 3 // 2},
        {"linked": False},
        {"in_build": False},
    ],
    ids=str,
)
def test_any_other_file_is_read_anew(tmp_path, change):
    assert imported(tmp_path, **change).endswith("source")
