"""What differs between the systems, with Windows' own calls."""

import importlib
import json
import os
import pkgutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rocm_env
from rocm_env.core import supervisor
from rocm_env.core.files import locked
from rocm_env.core.machine import job_limit, long_paths_work
from rocm_env.doctor.machine import check_path_limit


def command(*arguments, status=0, **variables):
    code = "import sys; from rocm_env.cli.main import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, **variables}, cwd="E:\\", capture_output=True, text=True,
    )  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_every_module_can_be_imported():
    names = [each.name for each in pkgutil.walk_packages(rocm_env.__path__, "rocm_env.")]
    assert len(names) > 200
    for name in names:
        try:
            if not name.endswith("__main__"):
                importlib.import_module(name)
        except ModuleNotFoundError as error:
            # An adapter gets its copy of `_attention` only when its wheel is written.
            assert error.name in ("torch", f"{name}._attention"), name


def test_locks_are_shared_or_exclusive(tmp_path):
    lock = tmp_path / "lock"
    with locked(lock, shared=True), locked(lock, shared=True, wait=False) as second:
        assert second
        with locked(lock, wait=False) as exclusive:
            assert not exclusive
    with locked(lock, wait=False) as exclusive:
        assert exclusive


def test_the_job_limit_follows_the_machine():
    assert 1 <= job_limit() <= os.cpu_count()


@pytest.mark.parametrize("abandoned", [False, True])
def test_the_supervisor_leaves_no_process_behind(tmp_path, abandoned):
    lock, ready = tmp_path / "lock", tmp_path / "ready"
    holder = "import sys, time, pathlib; from rocm_env.core.files import locked\n"
    holder += f"with locked(pathlib.Path({str(lock)!r})): open({str(ready)!r}, 'w'); time.sleep(100)"
    parent = f"import os, subprocess, sys, time; subprocess.Popen([sys.executable, '-c', {holder!r}])\n"
    parent += f"while {abandoned} or not os.path.exists({str(ready)!r}): time.sleep(0.05)\nsys.exit(7)"
    with subprocess.Popen(
        [sys.executable, "-I", "-S", supervisor.__file__, sys.executable, "-c", parent], stdin=subprocess.PIPE
    ) as process:
        while not ready.exists() and process.poll() is None:
            time.sleep(0.05)
        if abandoned:
            process.stdin.close()
        assert process.wait(30) == (1 if abandoned else 7)
    started = time.monotonic()
    with locked(lock):
        assert ready.exists() and time.monotonic() - started < 30


def test_sdk_targets_and_doctor_on_therocks_layout(venv):
    active = {"VIRTUAL_ENV": str(venv)}
    assert Path(json.loads(command("sdk", "--json", **active).stdout)["root"]).name == "_rocm_sdk_devel"
    targets = json.loads(command("targets", "--json", **active).stdout)["targets"]
    assert [target["name"] for target in targets] == ["gfx1036", "gfx1201"]
    # The trial kernel includes <vector>, and there is no Visual Studio here.
    checks = json.loads(command("doctor", "--torch-from", venv, "--json", status=3).stdout)["checks"]
    by_name = {check["name"]: check for check in checks}
    assert [by_name[name]["status"] for name in ("sdk", "gpus", "torch")] == ["ok"] * 3
    assert by_name["paths"]["status"] == ("ok" if long_paths_work() else "warning")
    assert "Build Tools" in by_name["compile"]["remedy"]


def test_the_remedy_for_short_paths_works():
    key = r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem"
    subprocess.run(f"reg add {key} /v LongPathsEnabled /t REG_DWORD /d 0 /f", check=True)
    (limited,) = check_path_limit()
    subprocess.run(limited.remedy.split("`")[1], check=True)
    (mended,) = check_path_limit()
    assert (limited.status, mended.status) == ("warning", "ok")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["run", "--", "pytest"], 2, "Linux only"),
        (["build", "torch-scatter", "--gfx=gfx1201", "--runner=simulator"], 2, "--runner hardware"),
        (["build", "torch-scatter", "--gfx=gfx1201"], 3, "--torch-from"),
    ],
)
def test_what_windows_cannot_do_is_explained(arguments, status, words):
    assert words in command(*arguments, status=status).stderr
