"""Each mistake gets a short message with a remedy, and leaves the channel as it was."""

import os
import subprocess

import pytest
from commands import EXECUTABLE

from rocm_env.core.library import recipe_folders


@pytest.fixture
def untouched(workspace):
    (workspace.channel / "noarch").mkdir(parents=True)
    (workspace.channel / "noarch/repodata.json").write_text('{"packages.conda": {}}')
    before = workspace.contents()
    yield workspace
    assert workspace.contents() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["torch-scatter", "--gfx", "gfx943"], ["gfx943", "Did you mean"]),
        (["torch-scatter", "--gfx", "gfx1199"], ["gfx1199"]),
        (["torch-scatter", "--python", "3.9"], ["3.9", "Choose from 3.10"]),
        (["torch-scatter", "--torch", "1.13"], ["1.13", "--torch-from"]),
        (["torch-scater"], ["Did you mean torch-scatter?"]),
        (["torch-scatter", "--shard", "3/2"], ["1/4"]),
        (["torch-scatter", "--build-env", "NAME"], ["KEY=VALUE"]),
        (["torch-scatter", "--runner", "gpu"], ["simulator"]),
        ([], ["Name a recipe"]),
    ],
)
def test_unknown_names(untouched, arguments, words):
    outcome = untouched.build(*arguments)
    assert outcome.status == 2 and outcome.json["schema"] == 1
    assert all(word in outcome.stderr for word in words), outcome.stderr
    assert len(outcome.stderr.partition("error: ")[2].splitlines()) <= 6


def scatter_with(workspace, old, new):
    folder = workspace.root / "recipes/torch-scatter"
    folder.mkdir(parents=True)
    text = (recipe_folders()["torch-scatter"] / "recipe.yaml").read_text()
    assert old in text
    (folder / "recipe.yaml").write_text(text.replace(old, new))


def test_wrong_checksum(untouched):
    scatter_with(untouched, "69b3aa43", "00000000")
    outcome = untouched.build("torch-scatter")
    assert (outcome.status, outcome.statuses) == (2, ["failed", "failed"])
    assert "has sha256 69b3aa43" in outcome.stderr and "new checksum" in outcome.stderr


def test_missing_package_is_named_before_any_build(untouched):
    scatter_with(untouched, "    - setuptools\n", "    - no-such-package-here\n")
    outcome = untouched.build("torch-scatter", "--gfx", "gfx942")
    assert outcome.status == 2 and "no usable `no-such-package-here`" in outcome.stderr
    assert "building" not in outcome.stderr


def test_broken_recipe(untouched):
    scatter_with(untouched, "requirements:\n  host", "requirments:\n  host")
    outcome = untouched.build("torch-scatter")
    assert outcome.status == 2 and "requirments" in outcome.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_recipe_with_a_byte_order_mark(untouched, encoding):
    file = untouched.recipe() / "recipe.yaml"
    file.write_text(file.read_text(), encoding=encoding)
    outcome = untouched.build("doubler")
    assert outcome.status == 2 and "without BOM" in outcome.stderr


def test_unreachable_debian_mirror(untouched, closed_port):
    scatter_with(untouched, "/pool/main/p/", "/pool/elsewhere/")
    outcome = untouched.build(
        "torch-scatter", env={"ROCM_ENV_DEBIAN_MIRROR": f"http://me:s3cret@{closed_port}"}
    )
    assert outcome.status in (2, 3) and "ROCM_ENV_DEBIAN_MIRROR" in outcome.stderr
    assert "refused" in outcome.stderr and "s3cret" not in outcome.stderr + str(outcome.json)


def test_unreachable_conda_mirror(untouched, closed_port):
    outcome = untouched.build(
        "torch-scatter", env={"ROCM_ENV_CONDA_FORGE": f"http://{closed_port}/conda-forge"}
    )
    assert outcome.status == 2 and "ROCM_ENV_CONDA_FORGE" in outcome.stderr


def test_a_full_disk_is_named_as_the_cause(untouched, tmp_path):
    small = tmp_path / "small"
    small.mkdir()
    on_small_disk = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=30m none "$0" && exec "$@"', small]
    if subprocess.run([*on_small_disk, "true"]).returncode:
        pytest.skip("this user may not mount a small disk")
    untouched.recipe()
    command = [*on_small_disk, EXECUTABLE, "build", "doubler", "--gfx", "gfx942"]
    done = subprocess.run(command, env=os.environ | {"ROCM_ENV_CACHE": small}, capture_output=True, text=True)
    assert done.returncode == 1 and f"The disk of {small}" in done.stderr, done.stderr
