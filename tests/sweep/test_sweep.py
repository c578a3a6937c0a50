"""Each table through the porter, the compiler and the simulator, on both wave sizes."""

import re
import subprocess

import pytest
from commands import EXECUTABLE

from sweep import compare, program, recordings
from sweep.model import load, table_names


def run(folder, gfx, script):
    command = [EXECUTABLE, "run", "--gfx", gfx, "--runner", "simulator", "--"]
    return subprocess.run([*command, "sh", "-c", script], cwd=folder, capture_output=True, text=True)


def nvcc(sweep):
    return " ".join(["nvcc -std=c++17 -O3 -w", *sweep.flags, "sweep.cu"])


@pytest.mark.parametrize("gfx", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("name", table_names())
def test_results_are_cudas(name, gfx, tmp_path):
    sweep = load(name)
    cases = [case for case in sweep.cases if not case.refused]
    _, recorded = recordings.read(name)
    program.write(tmp_path, sweep, cases)
    done = run(tmp_path, gfx, f"{nvcc(sweep)} -o sweep >&2 && ./sweep")
    if done.returncode:
        pytest.fail(done.stderr[-8000:], pytrace=False)
    results = program.results(cases, done.stdout)
    faults = []
    for case in cases:
        if (key := case.key) not in recorded:
            faults.append(f"{case.label} is not recorded; see sweep/record.py")
        elif found := compare.differences(case, results[key], recorded[key]):
            faults.append(f"{case.label}, {len(found)} wrong: {'; '.join(found[:3])}")
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.parametrize("name", [name for name in table_names() if any(c.refused for c in load(name).cases)])
def test_what_is_refused_stops_at_its_line(name, tmp_path):
    sweep = load(name)
    cases = [case for case in sweep.cases if case.refused]
    lines = program.case_lines(program.write(tmp_path, sweep, cases))
    done = run(tmp_path, "gfx942", f"{nvcc(sweep)} -ferror-limit=0 -c -o sweep.o")
    assert done.returncode
    named = {int(line) for line in re.findall(r"sweep\.cu:(\d+)", done.stdout + done.stderr)}
    assert [cases[number].label for line, number in lines.items() if line not in named] == []
