"""Each fault that is planted in a small project must stop its packaging."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STRICT = 'paths = ["tests"]\ntest_seconds = 20\nskips = {}\nnever_launched = {spare = "has no test"}'
FAULTS = [
    ("lanes32", "gfx942", "== 332833500"),
    ("lanes64", "gfx1100", "== 332833500"),
    ("no_barrier", "gfx942", "with no barrier in between, in kernel sum("),
    ("off_by_one", "gfx1100", "thread (232, 0, 0) of block (3, 0, 0) writes 4 bytes at offset 4000"),
    (
        "stray_read",
        "gfx942",
        "reads 4 bytes at offset 4000 of an allocation of 4000 bytes, in kernel square(",
    ),
    ("partial_barrier", "gfx1100", "went past a barrier"),
    ("endless", "gfx942", "running after 1 s, in kernel square(int*, int, Fault) at kernels.hip:16"),
    ("assertion", "gfx1100", "Device-side assertion `fault != assertion' failed"),
    ("unzeroed", "gfx942", "== 332833500"),
    ("large_block", "gfx942", "the program does not check that it failed"),
    ("host_crash", "gfx942", "crashed the process (SIGSEGV)"),
    ("import_error", "gfx942", "ImportError: planted"),
    ("skip_all", "gfx942", "Every test was skipped"),
    ("skip_one", "gfx942", "the recipe does not list:\n  tests/test_sums.py::test_many: flaky"),
    ("assembly", "gfx942", "test_many: rocm-env cannot simulate inline assembly (v_nop), in kernel square("),
    ("cpu_fallback", "gfx942", "launched no kernel of the package"),
]


def test_the_right_project_passes_on_both_wave_sizes(step):
    error, report = step(archs=["gfx942", "gfx1100"], table=STRICT)
    assert error is None
    assert report["tests"] == {
        "runner": "simulator", "status": "passed", "passed": 4, "failed": 0, "skipped": 0,
        "kernel_launches": 8, "kernels_launched": 2, "kernels_total": 3,
        "functions_never_launched": ["spare"], "skip_reasons": {}, "warnings": 0,
        "gfx": ["gfx942", "gfx1100"], "devices": ["simulated gfx942", "simulated gfx1100"],
    }  # fmt: skip
    assert report["runs"][0]["never_launched"] == ["_Z5sparePi"]
    assert report["runs"][0]["launched"] == {"_Z3sumPKiiPi5Fault": 2, "_Z6squarePii5Fault": 2}


@pytest.mark.parametrize(("fault", "arch", "message"), FAULTS, ids=[each[0] for each in FAULTS])
def test_a_planted_fault_fails_the_step(step, fault, arch, message):
    error, report = step(fault, [arch], STRICT)
    assert message in (error or "")
    assert report["tests"]["status"] == "failed"
    if fault not in ("import_error", "skip_all"):  # the run went on after the fault
        assert report["runs"][0]["outcomes"][-1]["result"] == "passed"


@pytest.mark.parametrize(
    ("before", "result", "message"),
    [
        ("os.write(2, b'one\\nbad size')", "failed", "crashed the process (SIGABRT). bad size"),
        ("planted.sum_of_squares([1] * 1000, 'off_by_one')", "failed", "writes 4 bytes at offset 4000"),
        ("planted.sum_of_squares([1], 'assembly')", "skipped", "rocm-env cannot simulate inline assembly"),
    ],
)
def test_a_test_that_aborts_keeps_its_cause(step, before, result, message):
    suite = f"import os, planted\ndef test_aborts(): {before}; os.abort()\ndef test_next(): os.abort()"
    (step.folder / "tests/test_sums.py").write_text(suite)
    _, report = step()
    aborted, following = report["runs"][0]["outcomes"]
    assert aborted["result"] == result
    assert message in aborted["message"]
    assert following["message"] == "The test crashed the process (SIGABRT)."


def test_native_output_still_reaches_pytest(step):
    suite = (
        "import os\n"
        "def test_reads(capfd): os.write(2, b'seen'); assert capfd.readouterr().err == 'seen'\n"
        "def test_fails(): os.write(2, bytes([104, 105, 110, 116])); assert False"
    )
    (step.folder / "tests/test_sums.py").write_text(suite)
    _, report = step()
    reads, fails = report["runs"][0]["outcomes"]
    assert reads["result"] == "passed"
    assert "hint" in fails["details"]


def test_a_race_that_no_test_depends_on_is_recorded(step):
    suite = "import planted\ndef test_runs(): assert planted.sum_of_squares([1], 'no_barrier') is not None"
    (step.folder / "tests/test_sums.py").write_text(suite)
    error, report = step()
    assert (error, report["tests"]["warnings"]) == (None, 1)
    assert "no barrier in between" in report["runs"][0]["outcomes"][0]["warning"]


@pytest.mark.parametrize(("fault", "arch"), [("lanes32", "gfx1100"), ("lanes64", "gfx942")])
def test_an_assumed_wave_size_passes_where_it_holds(step, fault, arch):
    assert step(fault, [arch], STRICT)[0] is None


def test_a_wrong_target_fails(step):
    assert "no kernel image is available for gfx90a: the code is for gfx" in step(archs=["gfx90a"])[0]


def test_a_kernel_that_no_test_launches_fails_unless_listed(step):
    assert (
        "No test launched these kernels on gfx942 (simulator):\n  spare"
        in step(table='paths = ["tests"]\n[test.never_launched]')[0]
    )


def test_a_hanging_test_fails_and_the_rest_run(step):
    error, report = step("hang", table='paths = ["tests"]\ntest_seconds = 5')
    assert "test_many: The test did not end within 5 s" in error
    assert report["tests"]["passed"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "arch", "message"), [("none", "gfx942", None), *FAULTS[:-3], FAULTS[-1]])
def test_a_planted_fault_keeps_the_package_out_of_the_channel(tmp_path, fault, arch, message):
    project = shutil.copytree(Path(__file__).parent / "projects/planted", tmp_path / "planted")
    source = project / "planted/__init__.py"
    text = source.read_text().replace('"PLANTED", "none"', f'"PLANTED", "{fault}"')
    source.write_text(text.replace('os.environ.get("PLANTED_WITH_TORCH")', "True"))
    command = [
        Path(sys.prefix, "bin/rocm-env"),
        "build",
        project,
        "--gfx",
        arch,
        "--channel",
        tmp_path / "channel",
    ]
    environment = os.environ | {"ROCM_ENV_SIM_KERNEL_SECONDS": "1"}
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, env=environment)
    builds = sorted(path.name.split("-")[2][:6] for path in tmp_path.glob("channel/*/planted-*.conda"))
    assert (done.returncode, builds) == ((6, []) if message else (0, ["no_tar", "rocm72"])), done.stderr
    if message:
        assert message in json.loads(done.stdout)["cells"][0]["error"]["message"]
