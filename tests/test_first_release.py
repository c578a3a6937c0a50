"""What the first release wrote for its users still works. It is run from this repository's history."""

import json
import shutil
import sys

import pytest
from channels import REPOSITORY, Client, rocm_env, run
from commands import PROJECTS

RELEASE = "1f6e995"
START = "import sys; from rocm_env.cli.main import main; sys.exit(main())"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Runs its command, with a cache of its own."""
    folder = tmp_path_factory.mktemp("release")
    if run("git", "archive", "-o", folder / "code.tar", RELEASE, cwd=REPOSITORY, check=False).returncode:
        pytest.skip("this checkout has no history")
    shutil.unpack_archive(folder / "code.tar", folder / "code", filter="data")
    # In a venv, so that the programs that it starts are the release's too.
    run(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder / "venv")
    (next(folder.glob("venv/lib/python3*/site-packages")) / "release.pth").write_text(f"{folder / 'code'}\n")

    def command(*arguments, cwd):
        python = folder / "venv/bin/python"
        return run(python, "-c", START, *arguments, cwd=cwd, ROCM_ENV_CACHE=folder / "cache")

    return command


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(PROJECTS / "doubler/project", tmp_path / "project")


def built(*arguments, cwd):
    return json.loads(rocm_env("build", *arguments, "--json", cwd=cwd).stdout)["cells"]


def test_its_recipe_builds(release, project, tmp_path):
    release("new", "./project", cwd=tmp_path)
    (cell,) = built("recipes/doubler", "--gfx", "gfx942", cwd=tmp_path)
    assert (cell["tests"]["passed"], cell["tests"]["kernels_launched"]) == (1, 1)


@pytest.mark.slow
def test_its_channel_is_tested_added_to_published_and_installed_from(release, project, tmp_path):
    release("build", "./project", "--gfx", "gfx942", cwd=tmp_path)
    (package,) = tmp_path.glob("channel/linux-64/doubler-*gfx942*.conda")
    rocm_env("test", package, cwd=tmp_path)
    built("./project", "--gfx", "gfx1100", cwd=tmp_path)
    rocm_env("publish", "site", cwd=tmp_path)
    rocm_env("report", "--channel", "site", cwd=tmp_path)
    assert all(gfx in (tmp_path / "site/index.html").read_text() for gfx in ("gfx942", "gfx1100"))
    client = Client("micromamba", tmp_path, [(tmp_path / "site").as_uri(), "conda-forge"], own_cache=False)
    assert client.install("python=3.12", "doubler", "rocm-gfx942")["doubler"] in package.name


@pytest.mark.slow
def test_its_workspace_is_read_and_written_anew(release, project):
    release("init", "--gfx", "gfx1100", cwd=project)
    (cell,) = built(".", cwd=project)
    assert (cell["gfx"], cell["tests"]["passed"]) == ("gfx1100", 1)
    rocm_env("init", "--force", cwd=project)
    assert [path.name for path in project.glob("rocm-env/*.sh")] == ["activate-gfx1100.sh"]
