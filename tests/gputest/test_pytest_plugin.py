"""`pytest --gfx` in a developer's project."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rocm_env.core.digests import tree_digest

CONFTEST = """\
import planted

def pytest_addoption(parser):
    parser.addoption("--own-option")
"""


@pytest.fixture
def project(tmp_path, toolbox):
    project = shutil.copytree(Path(__file__).parent / "projects/planted", tmp_path / "project")
    (project / "conftest.py").write_text(CONFTEST)
    return project


def run_pytest(project, *arguments, **variables):
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PLANTED_WITH_TORCH": "1"} | variables
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_it_builds_and_tests_for_each_target(project, tmp_path):
    before, report = tree_digest(project), tmp_path / "junit.xml"
    options = ["--gfx", "gfx942,gfx1100", "--own-option=1", "-k", "many", f"--junitxml={report}"]
    done = run_pytest(project, *options, PLANTED="lanes32")
    assert done.returncode == 1, done.stdout + done.stderr
    cases = {
        case.get("name"): [each.tag for each in case] for case in ElementTree.parse(report).iter("testcase")
    }
    assert cases == {"test_many[gfx942]": ["failure"], "test_many[gfx1100]": []}
    assert (
        "gfx1100 on simulator (simulated gfx1100): 1 passed, 0 failed, 0 skipped; 2 launches" in done.stdout
    )
    assert tree_digest(project) == before


def test_tests_that_launch_nothing_do_not_pass(tmp_path, toolbox):
    (tmp_path / "test_nothing.py").write_text("def test_sum(): assert 1 + 1 == 2")
    done = run_pytest(tmp_path, "--gfx", "gfx942")
    assert done.returncode == 1
    assert "launched no kernel of the package on gfx942" in done.stdout
    assert run_pytest(tmp_path).returncode == 0


@pytest.mark.parametrize(("gfx", "message"), [("gfx94", "gfx94"), ("native", "This machine has no GPU")])
def test_a_target_that_cannot_be_had_is_a_usage_error(tmp_path, gfx, message):
    if gfx == "native" and Path("/dev/nvidiactl").exists():
        pytest.skip("this machine has a GPU")
    done = run_pytest(tmp_path, "--gfx", gfx, ROCM_ENV_SYSTEM_ROOT=str(tmp_path))
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert message in done.stderr and "Traceback" not in done.stderr
