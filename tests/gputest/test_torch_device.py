"""The `cuda` device that the simulator gives a CPU torch."""

from pathlib import Path

from rocm_env.gputest.device import Device
from rocm_env.gputest.journal import Journal
from rocm_env.gputest.simulator.environment import simulator_environment
from rocm_env.gputest.suite import run_suite

SUITE = Path(__file__).parent / "projects/torch_device"


def test_it_behaves_as_a_gpu_or_skips(builder, toolbox, tmp_path):
    python = toolbox / "bin/python"
    environment = simulator_environment(builder.sdk, toolbox, builder.cache, "gfx942", [], python=python)
    arguments = ["-c", "/dev/null", f"--rootdir={SUITE}", "--noconftest", "--tb=short", "."]
    progress = run_suite(
        Device("", environment), python, arguments, SUITE, Journal(tmp_path / "journal"), seconds=200
    )
    outcomes = progress.outcomes.values()
    assert {each.test: (each.result, each.message) for each in outcomes if each.result != "passed"} == {
        "test_device.py::test_graphs": ("skipped", "rocm-env cannot simulate HIP graphs"),
        "test_device.py::test_triton": ("skipped", "rocm-env cannot simulate Triton"),
    }
    assert len(outcomes) == 20
