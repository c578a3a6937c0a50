"""Compiles wait for a core, across the builds of one cache."""

import dataclasses
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from rocm_env.compiler.slots import run_in_slot
from rocm_env.core.files import locked
from rocm_env.core.progress import PROGRESS_VARIABLE


@pytest.fixture
def build(template, tmp_path):
    def session(name, jobs):
        return dataclasses.replace(template, folder=str(tmp_path / name), cache=str(tmp_path), jobs=jobs)

    return session


def run_all(sessions, script, argument):
    with ThreadPoolExecutor(len(sessions)) as pool:
        runs = pool.map(lambda session: run_in_slot(session, ["sh", "-c", script, "sh", argument]), sessions)
        return [done.returncode for done in runs]


def test_two_builds_share_one_limit(build, tmp_path):
    alone = 'mkdir "$1" && sleep 0.1 && rmdir "$1"'
    assert run_all([build("first", 1), build("second", 1)] * 3, alone, tmp_path / "running") == [0] * 6


def test_compiles_within_the_limit_run_together(build, tmp_path):
    meet = 'echo >> "$1"; for _ in $(seq 600); do [ $(wc -l < "$1") = 3 ] && exit; sleep 0.05; done; exit 1'
    assert run_all([build("only", 3)] * 3, meet, tmp_path / "started") == [0] * 3


def test_a_program_that_cannot_start_gives_its_slot_back(build, tmp_path):
    with pytest.raises(FileNotFoundError):
        run_in_slot(build("only", 1), [tmp_path / "missing"])
    assert run_in_slot(build("only", 1), ["true"]).returncode == 0


def test_a_build_with_many_compiles_does_not_starve_another(build, tmp_path):
    order, line = tmp_path / "order", tmp_path / "locks/line"

    def compile_in(name):
        run_in_slot(build(name, 1), ["sh", "-c", 'echo "$1" >> "$2"', "sh", name, order])

    def wait_for_tickets(count):
        while len(list(line.glob("*"))) < count:
            time.sleep(0.01)

    with ThreadPoolExecutor(7) as pool, locked(tmp_path / "locks/slot-0"):
        for _ in range(6):
            pool.submit(compile_in, "large")
        wait_for_tickets(1)
        pool.submit(compile_in, "small")
        wait_for_tickets(2)
    assert order.read_text().split() == ["large", "small", *["large"] * 5]


def test_one_interrupt_ends_a_compile_that_waits(front, tmp_path):
    front.write("kernel.cu", "__global__ void k() {}")
    progress = tmp_path / "progress"
    with ExitStack() as held:
        for slot in range(front.session.jobs):
            held.enter_context(locked(Path(front.session.cache, "locks", f"slot-{slot}")))
        compiler = subprocess.Popen(
            [f"{front.session.folder}/bin/nvcc", "-c", "kernel.cu"],
            cwd=front.root,
            env=os.environ | {PROGRESS_VARIABLE: str(progress)},
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        )
        while not (progress.exists() and "a compile slot" in progress.read_text()):
            assert compiler.poll() is None
            time.sleep(0.05)
        os.killpg(compiler.pid, signal.SIGINT)
        assert compiler.communicate(timeout=60)[1] == b"" and compiler.returncode == -signal.SIGINT
