"""Recipes and feedstocks for win-64, rendered on Linux."""

import json
import os
import re

import pytest
import yaml
from channels import REPOSITORY, programs, rocm_env, run

from rocm_env.conda import variants
from rocm_env.conda.rattler_build import executable
from rocm_env.targets import parse_targets

RECIPES = {
    path.parent.relative_to(REPOSITORY / "recipes").as_posix(): path
    for path in sorted(REPOSITORY.glob("recipes/**/recipe.yaml"))
}
# What rocm-env gives its own recipes, beside the keys of a cell.
SUPPORT_KEYS = {
    "member": "gfx1201", "member_isa": "12.0.1", "torch_source": "external", "rocm_env_inputs": "0",
    "stub_name": "ops", "stub_version": "1", "stub_python": "3.12", "stub_modules": "ops",
    "stub_torch": "yes", "records_name": "ops-records", "records_version": "1", "records_build": "0",
    "wheel_version": "2.14.0", "wheel_flavour": "rocm714",
}  # fmt: skip
FOR_WINDOWS = ["--render-only", "-q", "--target-platform", "win-64", "--build-platform", "win-64"]


def render(recipe, folder, *options):
    done = run(executable(), "build", "-r", recipe, "--output-dir", folder, *FOR_WINDOWS, *options)
    return json.loads(done.stdout or "[]")


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_renders_for_windows_unless_it_says_that_it_is_for_linux(name, tmp_path):
    keys = variants.target_variant(parse_targets("gfx120X-all")[0]) | variants.python_variant("3.12")
    keys |= variants.torch_variant("2.14-rocm7.14") | SUPPORT_KEYS
    (tmp_path / "variant.yaml").write_text(json.dumps({key: [value] for key, value in keys.items()}))
    outputs = render(RECIPES[name], tmp_path, "-m", tmp_path / "variant.yaml")
    assert bool(outputs) != ("skip: not linux" in RECIPES[name].read_text())
    for output in outputs:
        recipe = output["recipe"]
        assert output["build_configuration"]["target_platform"] in ("win-64", "noarch")
        requirements = json.dumps(recipe.get("requirements"))
        assert not re.search(r"linux|glibc|libgcc|libstdcxx|ccache|jemalloc", requirements)
        if name != "rocm-env-conda-plugin":  # noarch, and never built on Windows
            assert not re.search(r"\$[A-Z]|mkdir -p|\bcp ", json.dumps(recipe["build"].get("script")))


def test_a_feedstock_has_windows_jobs_that_test_on_hardware(tmp_path):
    options = ["--gfx=gfx942,gfx1201", "--windows=gfx1201=rx9070", "--channel=https://example.org/rocm"]
    rocm_env("feedstock", "torch-scatter", *options, "-o", "feedstock", cwd=tmp_path)
    folder, smithy = tmp_path / "feedstock", programs("smithy")
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    path = f"{smithy}:{os.environ['PATH']}"
    run(smithy / "conda-smithy", "rerender", "--no-check-uptodate", cwd=folder, PATH=path)
    (job,) = yaml.safe_load((folder / ".github/workflows/conda-build.yml").read_text())["jobs"].values()
    rows = job["strategy"]["matrix"]["include"]
    assert sorted((row["os"], row["runs_on"][0]) for row in rows) == [
        ("ubuntu", "ubuntu-latest"), ("ubuntu", "ubuntu-latest"), ("windows", "rx9070"),
    ]  # fmt: skip
    (variant,) = folder.glob(".ci_support/win_64*.yaml")
    (output,) = render(folder / "recipe", tmp_path, "-m", variant)
    assert output["recipe"]["build"]["string"].startswith("rocm72_torch213_gfx1201_py312")
    assert output["recipe"]["context"]["gpu_runner"] == "hardware"
    assert "ROCM_ENV_TORCH_FROM" in output["recipe"]["tests"][0]["script"]["secrets"]
