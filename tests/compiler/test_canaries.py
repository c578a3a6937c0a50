"""LLVM 22.1, on which ROCm 7.2 is built, is the real faulty compiler here."""

from dataclasses import replace
from pathlib import Path

import cuda_programs
import pytest

from rocm_env.compiler import canaries
from rocm_env.conda.installing import install_environment
from rocm_env.core.cache import cache_root
from rocm_env.core.digests import value_digest
from rocm_env.core.errors import SdkError
from rocm_env.core.made_once import made_once
from rocm_env.doctor.toolchain import check_canaries
from rocm_env.settings.tool import load_settings
from rocm_env.sources.registries import conda_forge

PROGRAM = Path(__file__).parents[1] / "semantics/programs/branch-negate.cu"
EXPECTED = PROGRAM.with_suffix(".expected").read_text()


@pytest.fixture(scope="module")
def faulty_sdk(default_sdk):
    def fill(prefix):
        install_environment(prefix, ["clang-22 ==22.1.0", "lld ==22.1.0"], [conda_forge(load_settings())])
        (prefix / "bin/clang++").symlink_to("clang-22")

    return default_sdk._replace(
        clang=made_once(cache_root() / "sdks" / value_digest("clang 22.1"), fill) / "bin/clang++"
    )


@pytest.fixture
def run(default_sdk):
    """On the simulator that is built already."""
    return lambda program: replace(program, sdk=default_sdk).run("gfx942").stdout


def test_the_default_compiler_passes(default_sdk, toolbox, tmp_path):
    generator = canaries.choose_code_generator(default_sdk, toolbox, tmp_path)
    assert (generator.clang, generator.as_json()["code_generator"]) == (default_sdk.clang, "sdk")
    assert check_canaries(default_sdk).status == "ok"


def test_our_compiler_takes_over_from_a_faulty_one(run, faulty_sdk, toolbox, tmp_path):
    generator = canaries.choose_code_generator(faulty_sdk, toolbox, tmp_path)
    assert generator.as_json() == {"code_generator": "rocm-env", "failed_canaries": ["changed_member"]}
    assert "so rocm-env's clang generates" in check_canaries(faulty_sdk).message
    program = cuda_programs.build(tmp_path, PROGRAM.read_text(), faulty_sdk, toolbox, archs=["gfx942"])
    assert run(program) == EXPECTED


def test_with_no_other_compiler_the_build_stops(faulty_sdk, tmp_path):
    with pytest.raises(SdkError, match=r"miscompiles branches in GPU code \(changed_member\)"):
        canaries.choose_code_generator(faulty_sdk, tmp_path, tmp_path)


def test_the_simulator_shows_the_fault_if_nothing_takes_over(run, faulty_sdk, toolbox, tmp_path, monkeypatch):
    monkeypatch.setattr(canaries, "failed_canaries", lambda *_: [])
    program = cuda_programs.build(tmp_path, PROGRAM.read_text(), faulty_sdk, toolbox, archs=["gfx942"])
    assert (run(program).split()[2], EXPECTED.split()[2]) == ("3", "-3")
