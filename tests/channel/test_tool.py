"""rocm-env itself, as a user gets it."""

import json
import shutil
import sys
import zipfile

import pytest
from channels import REPOSITORY, Client, rocm_env, run

from rocm_env.audit.archives import members
from rocm_env.cli.main import COMMANDS, make_parser


def tracked(*folders):
    return run("git", "ls-files", "-co", "--exclude-standard", *folders, cwd=REPOSITORY).stdout.splitlines()


def installed_names(*folders):
    return {name if name.startswith("rocm_env/") else f"rocm_env_{name}" for name in tracked(*folders)}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name in tracked("rocm_env", "recipes", "variants", "pyproject.toml", "README.md", "LICENSE"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", folder, sources)
    return next(folder.glob("*.whl"))


def test_the_wheel_carries_every_file(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == installed_names("rocm_env", "recipes", "variants")


def test_the_conda_packages_carry_every_file(doubler):
    packages = [
        *doubler.channel.glob("noarch/rocm-env-[0-9]*.conda"),
        *doubler.channel.glob("*/rocm-env-driver*.conda"),
    ]
    names = {name.removeprefix("site-packages/") for package in packages for name, _ in members(package)}
    assert names >= installed_names("rocm_env", "recipes", "variants")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["conda", "wheel", "git"])
def test_installed_it_builds_in_an_empty_folder(source, request, tmp_path):
    if source == "conda":
        channels = [request.getfixturevalue("doubler").channel.as_uri(), "conda-forge"]
        client = Client("micromamba", tmp_path, channels, own_cache=False)
        client.install("rocm-env")
        prefix = client.prefix
    else:
        prefix = tmp_path / "venv"
        run(sys.executable, "-m", "venv", prefix)
        place = request.getfixturevalue("wheel" if source == "wheel" else "sources")
        run(
            prefix / "bin/pip",
            "install",
            "--no-compile",
            place if source == "wheel" else f"git+{place.as_uri()}",
        )
    work = tmp_path / "work"
    work.mkdir()

    def cells(*arguments):
        done = run(
            prefix / "bin/rocm-env",
            "build",
            *arguments,
            "--json",
            cwd=work,
            PATH="/usr/bin:/bin",
            CONDA_PREFIX=None,
        )
        return [
            (cell["name"], cell["status"], cell["tests"]["passed"])
            for cell in json.loads(done.stdout)["cells"]
        ]

    assert cells("torch-scatter", "--dry-run") == [("torch-scatter", "planned", 0)] * 2
    shutil.copytree(REPOSITORY / "tests/projects/doubler", work / "recipes/torch-scatter")
    assert cells("torch-scatter", "--gfx", "gfx942") == [
        ("doubler", "built", 1)
    ]  # the user's own comes first


def test_each_command_has_examples_that_parse_and_a_place_in_the_docs():
    parser, commands = make_parser(COMMANDS)
    page = (REPOSITORY / "docs/commands.md").read_text()
    for name, command in zip(COMMANDS, commands, strict=True):
        assert f"rocm-env {name}" in command.epilog
        assert f"## `{name}`" in page
        for line in command.epilog.splitlines():
            if line.startswith("  rocm-env ") and not set(line) & set("<>|$#\"'"):
                parser.parse_args(line.split()[1:])
        options = {
            option
            for action in command._actions
            for option in sorted(action.option_strings, key=lambda o: o[1] != "-")[:1]
        }
        section = page.partition(f"## `{name}`")[2].partition("\n## ")[0]
        assert not [option for option in options - {"--help", "--json"} if option not in section], name


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pub", "publish"),
        ("build torch-sca", "torch-scatter"),
        ("build --gfx gfx94", "gfx942"),
        ("build --wh", "--wheel"),
    ],
)
def test_bash_completes(line, expected):
    script = rocm_env("completion", "bash").stdout
    typed = f"COMP_WORDS=(rocm-env {line}); COMP_CWORD={len(line.split())}"
    script += f"\n{typed}; _shtab_rocm_env; echo ${{COMPREPLY[*]}}"
    assert expected in run("bash", "-c", script).stdout.split()
