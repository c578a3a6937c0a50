"""Compiles wait for a core, across the builds of one cache."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest

from rocm_env.compiler.slots import run_in_slot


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
