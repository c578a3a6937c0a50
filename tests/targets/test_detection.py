import pytest
from machines import add_gpus, add_program, open_gpus

from rocm_env.core.errors import InputError
from rocm_env.targets import choose_targets, detect_gpus, detect_targets, gpus

ROCMINFO = """
  Name:                    AMD EPYC 9654
  Name:                    gfx90a
  Marketing Name:          gfx1030
      Name:                    amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-
      Name:                    amdgcn-amd-amdhsa--gfx9-generic
"""


@pytest.fixture
def environ(tmp_path):
    return {"ROCM_ENV_SYSTEM_ROOT": str(tmp_path), "PATH": str(tmp_path / "bin")}


def detected(environ, **variables):
    return [target.name for target in detect_targets(environ | variables)]


def test_no_gpu(environ):
    assert detected(environ) == []


def test_order_of_the_sources(tmp_path, environ):
    add_program(tmp_path / "bin/hipInfo", r"printf 'gcnArchName:    gfx1201\r\n'")
    assert detected(environ) == ["gfx1201"]
    add_program(tmp_path / "opt/rocm/bin/rocminfo", f"echo '{ROCMINFO}'")
    assert detected(environ) == ["gfx90a"]
    add_program(tmp_path / "bin/rocm_agent_enumerator", r"printf 'gfx000\ngfx950:xnack-\ngfx9-4-generic\n'")
    assert detected(environ) == ["gfx950"]
    add_gpus(tmp_path, (90402, 1216), (90402, 1216))
    assert detected(environ) == detected(environ, PYTORCH_ROCM_ARCH="native") == ["gfx942"]
    environ["TVM_FFI_ROCM_ARCH_LIST"] = "gfx1030 gfx1031"
    assert detected(environ) == ["gfx1030", "gfx1031"]
    environ["PYTORCH_ROCM_ARCH"] = "gfx908;gfx906"
    assert detected(environ) == ["gfx908", "gfx906"]
    assert [target.name for target in choose_targets("gfx1151", environ).targets] == ["gfx1151"]
    assert [gpu.physical for gpu in detect_gpus(environ)] == ["gfx942"] * 2


def test_bad_variable_is_named(environ):
    with pytest.raises(InputError, match=r"PYTORCH_ROCM_ARCH: .*NVIDIA"):
        detected(environ, PYTORCH_ROCM_ARCH="sm_80")


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ["gfx90a", "gfx1100", "gfx1036"]),
        ({"HIP_VISIBLE_DEVICES": "0"}, ["gfx1036"]),
        ({"ROCR_VISIBLE_DEVICES": "2,1", "HIP_VISIBLE_DEVICES": "0"}, ["gfx90a"]),
        ({"ROCR_VISIBLE_DEVICES": "GPU-00000000000001fe"}, ["gfx1100"]),
        ({"CUDA_VISIBLE_DEVICES": "1,-1,2"}, ["gfx1100"]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
        ({"HIP_VISIBLE_DEVICES": "", "CUDA_VISIBLE_DEVICES": "0"}, []),
        ({"HSA_OVERRIDE_GFX_VERSION_1": "10.3.0"}, ["gfx90a", "gfx1100", "gfx1030"]),
        ({"HSA_OVERRIDE_GFX_VERSION": "11.0.0"}, ["gfx1100"]),
    ],
)
def test_integrated_gpu_listed_first(tmp_path, environ, variables, expected):
    add_gpus(tmp_path, (100306, 4), (110000, 192), (90010, 416))
    assert detected(environ, **variables) == expected


def test_override_shows_both_targets(tmp_path, environ):
    add_gpus(tmp_path, (100301, 80))
    (gpu,) = detect_gpus(environ | {"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    assert (gpu.physical, gpu.effective) == ("gfx1031", "gfx1030")


def test_tool_that_hangs_gives_way_to_the_next(tmp_path, environ, monkeypatch, caplog):
    monkeypatch.setattr(gpus, "TOOL_TIME_LIMIT_SECONDS", 1)
    add_program(tmp_path / "bin/rocm_agent_enumerator", "echo gfx900; exec /bin/sleep 60")
    add_program(tmp_path / "bin/rocm-bootstrap-detect", "echo gfx1151")
    assert detected(environ) == ["gfx1151"]
    assert "did not answer" in caplog.text


def test_a_container_numbers_only_the_gpus_that_it_was_given(tmp_path, environ):
    add_gpus(tmp_path, (90010, 416), (110000, 192))
    open_gpus(tmp_path, 1)
    assert detected(environ) == detected(environ, ROCR_VISIBLE_DEVICES="0") == ["gfx1100"]
