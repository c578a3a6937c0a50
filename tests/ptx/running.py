"""Builds CUDA programs as a user would, and runs them on the simulator."""

import subprocess

from commands import EXECUTABLE

TARGETS = ("gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201")


def shell(folder, gfx, script, **options):
    command = [EXECUTABLE, "run", "--gfx", gfx, "--runner", "simulator", "--", "sh", "-c", script]
    return subprocess.run(command, cwd=folder, capture_output=True, **options)


def output_of(source, gfx, *flags, given=None):
    script = f"nvcc -std=c++17 -w {' '.join(flags)} {source.name} -o program >&2 && ./program"
    done = shell(source.parent, gfx, script, input=given)
    assert done.returncode == 0, done.stderr.decode()[-6000:]
    return done.stdout


def choose_software(folder):
    (folder / "pyproject.toml").touch()
    (folder / "rocm-env.toml").write_text('format = 1\n[build]\nmatrix_instructions = "software"\n')
