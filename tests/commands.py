"""Runs the real `rocm-env` as a user with no environment active would."""

import os
import subprocess
import sys
from pathlib import Path

PROJECTS = Path(__file__).parent / "projects"
CASES = Path(__file__).parent / "cases"
EXECUTABLE = Path(sys.executable).with_name("rocm-env")


def rocm_env(*arguments, cwd=None, env=None, status=0):
    environ = {
        name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PIXI_PROJECT_ROOT")
    }
    done = subprocess.run(
        [EXECUTABLE, *arguments], cwd=cwd, env=environ | (env or {}), capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-6000:]
    return done


def snapshot(folder):
    return {path: path.is_file() and path.stat().st_mtime_ns for path in Path(folder).rglob("*")}


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
