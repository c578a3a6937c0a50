"""Each remedy that `publish` gives for a damaged channel is followed, and works."""

import shutil

import pytest
from channels import rocm_env
from commands import PROJECTS

from rocm_env.conda.build_record import build_record_path
from rocm_env.conda.index import read_index
from rocm_env.gputest.record import record_path

BUILD = ("build", PROJECTS / "doubler", "--gfx", "gfx942", "--runner", "simulator")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    return folder / "channel", rocm_env(*BUILD, "--verbose", cwd=folder).stderr


def served(root):
    return {name for index in root.rglob("repodata.json") for name in read_index(index.parent)}


def extension(root):
    return next(root.glob("linux-64/doubler-1.0-rocm*.conda"))


def test_a_build_in_a_pipe_says_what_is_going_on(built):
    lines = built[1].splitlines()
    stages = ["Plan for", ": planned", ": building; log: ", ": testing", ": built in"]
    firsts = [next(number for number, line in enumerate(lines) if stage in line) for stage in stages]
    assert firsts == sorted(firsts) and "rattler-build build -r" in built[1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda root: (root / "noarch/repodata.json").write_text("{"),
        lambda root: (root / "linux-64/repodata.json").unlink(),
        lambda root: (root / "noarch/rocm-gfx942-1-0.conda").unlink(),
        pytest.param(lambda root: extension(root).write_bytes(b"PK"), marks=pytest.mark.slow),
        pytest.param(
            lambda root: build_record_path(extension(root)).write_text("[]"), marks=pytest.mark.slow
        ),
    ],
    ids=["garbled index", "lost index", "lost selector", "truncated package", "garbled record"],
)
def test_building_again_repairs_the_channel(built, tmp_path, damage):
    damage(shutil.copytree(built[0], tmp_path / "channel"))
    refused = rocm_env("publish", "site", cwd=tmp_path, check=False)
    assert refused.returncode and "`rocm-env build` that made it again" in refused.stderr
    rocm_env(*BUILD, cwd=tmp_path)
    rocm_env("publish", "site", cwd=tmp_path)
    assert served(tmp_path / "site") == served(built[0])


def test_a_damaged_test_record_is_replaced_by_testing_again(built, tmp_path):
    package = extension(shutil.copytree(built[0], tmp_path / "channel"))
    record_path(package).write_text("{")
    assert (
        "Delete it, and test the package again"
        in rocm_env("publish", "site", cwd=tmp_path, check=False).stderr
    )
    record_path(package).unlink()
    rocm_env("test", package)
    rocm_env("publish", "site", cwd=tmp_path)
    assert package.name in served(tmp_path / "site")
