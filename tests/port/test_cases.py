"""The projects of tests/cases and tests/projects, unedited, through the whole of `rocm-env build`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rocm_env.port.porter import plan_port

TESTS = Path(__file__).resolve().parent.parent
CASES = sorted(path.parent for path in TESTS.glob("cases/*/setup.py"))


def build(project, channel, *options):
    command = [Path(sys.executable).with_name("rocm-env"), "build", project, "--channel", channel, "--json"]
    done = subprocess.run([*command, *options], stdout=subprocess.PIPE, check=False)
    return done.returncode, json.loads(done.stdout)["cells"]


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.name)
def test_everything_in_a_case_can_be_mended(case):
    assert {finding.severity for finding in plan_port(case, None).findings} == {"mended"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "project", [*CASES, *sorted(TESTS.glob("port/projects/*"))], ids=lambda path: path.name
)
def test_it_passes_on_both_wave_sizes(project, tmp_path):
    status, cells = build(project, tmp_path, "--gfx", "gfx942,gfx1100", "--runner", "simulator")
    assert status == 0
    assert [cell["tests"]["status"] for cell in cells] == ["passed"] * 2
    assert all(cell["tests"]["kernels_launched"] == cell["tests"]["kernels_total"] for cell in cells)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda path: path.name)
def test_it_compiles_for_other_targets(case, tmp_path):
    status, cells = build(case, tmp_path, "--gfx", "gfx90a,gfx950,gfx1201", "--runner", "none")
    assert (status, [cell["status"] for cell in cells]) == (0, ["built"] * 3)


@pytest.mark.slow
def test_ptx_is_refused_before_anything_compiles(tmp_path):
    project = Path(shutil.copytree(TESTS / "cases/warp-lanes", tmp_path / "a ship/проект"))
    (project / "lanes.cu").write_text('\n__global__ void k() { asm("bar.sync 0;"); }\n')
    status, [cell] = build(project, tmp_path / "channel", "--gfx", "gfx942")
    assert (status, cell["status"]) == (4, "refused")
    assert cell["error"]["message"].startswith("lanes.cu:2:")
    assert "hipcc" not in Path(cell["log"]).read_text()
