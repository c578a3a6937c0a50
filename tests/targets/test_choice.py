"""The targets that `build`, `run` and `init` take on the machines that people have."""

import sys

import pytest
from machines import add_gpus
from sdk_layouts import add_rocm_torch, write

from rocm_env.targets.choice import targets_for

RYZEN_GRAPHICS, LAPTOP_GRAPHICS, RX_7900, RX_6700 = (100306, 4), (110003, 24), (110000, 192), (100301, 80)
DEFAULT = "gfx942,gfx1100"


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("ROCM_ENV_SYSTEM_ROOT", str(tmp_path))
    for name in ("PYTORCH_ROCM_ARCH", "ROCM_PATH", "ROCM_HOME", "HSA_OVERRIDE_GFX_VERSION"):
        monkeypatch.delenv(name, raising=False)

    def chosen(option=None, table=(), python=sys.executable):
        targets = targets_for(option, table, DEFAULT, python=tmp_path / python)
        return ",".join(target.name for target in targets)

    return chosen


def test_the_order_is_option_variable_table_machine_default(chosen, tmp_path, monkeypatch):
    assert chosen() == DEFAULT
    add_gpus(tmp_path, RX_7900)
    assert (chosen(), chosen(table=["gfx90a"])) == ("gfx1100", "gfx90a")
    monkeypatch.setenv("PYTORCH_ROCM_ARCH", "gfx908")
    assert (chosen(table=["gfx90a"]), chosen(["gfx950"], ["gfx90a"])) == ("gfx908", "gfx950")


def test_an_integrated_gpu_beside_a_card_is_left_out(chosen, tmp_path, caplog):
    add_gpus(tmp_path, RYZEN_GRAPHICS, RX_7900)
    write(tmp_path / "opt/rocm/lib/libamdhip64.so.7", "")
    assert chosen() == "gfx1100"
    assert "gfx1036 GPU is left out: it is integrated" in caplog.text


def test_a_laptop_builds_for_its_graphics_only_if_it_has_a_runtime(chosen, tmp_path, caplog):
    add_gpus(tmp_path, LAPTOP_GRAPHICS)
    assert chosen() == DEFAULT and "no HIP runtime is installed" in caplog.text
    write(tmp_path / "opt/rocm/lib/libamdhip64.so.7", "")
    assert chosen() == "gfx1103"


def test_a_gpu_for_which_torch_has_no_code_is_left_out(chosen, tmp_path, caplog):
    add_gpus(tmp_path, RX_6700, RX_7900)
    add_rocm_torch(tmp_path / "venv", archs=["gfx1030", "gfx1100"])
    assert chosen(python="venv") == "gfx1100"
    assert "has no code for it (HSA_OVERRIDE_GFX_VERSION can run it as gfx1030)" in caplog.text
