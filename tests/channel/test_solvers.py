"""What the real conda, micromamba and pixi install from a channel of ours."""

import sys

import pytest
from channels import Client, make_package, run, serving
from machines import add_gpus

from rocm_env.audit.archives import members
from rocm_env.channel.local import Channel

# conda takes seconds to start, so it runs the rarer cases in the slow set only.
QUICK = ["micromamba", "pixi", pytest.param("conda", marks=pytest.mark.slow)]
every_client = pytest.mark.parametrize("client", ["conda", "micromamba", "pixi"], indirect=True)


@pytest.fixture(params=QUICK)
def client(request, tmp_path, sample_channel, forge):
    return Client(request.param, tmp_path, [sample_channel.as_uri(), forge.as_uri()])


@every_client
def test_a_selector_gives_matching_builds_and_survives_updates(client):
    installed = client.install("alpha", "beta", "rocm-gfx942")
    assert "_gfx942_" in installed["alpha"]
    assert installed["beta"].startswith("1.0-rocm72_torch213_gfx942_")  # 2.0 is for another GPU only
    assert "_external_" in installed["rocm-torch-abi"]
    assert not {"pytorch", "libtorch", "rocm-torch-simulator"} & installed.keys()
    assert client.update_all() == installed


def test_a_later_install_follows_the_selector(client):
    client.install("alpha", "rocm-gfx942")
    installed = client.install("beta")
    assert "rocm-gfx942" in installed
    assert "_gfx942_" in installed["alpha"] and "_gfx942_" in installed["beta"]


@pytest.mark.parametrize("member", ["gfx1200", "gfx1201"])
def test_a_family_serves_each_member_over_http(client, sample_channel, member):
    with serving(sample_channel) as address:
        client.channels[0] = address
        installed = client.install("beta", f"rocm-{member}")
    assert installed["beta"].startswith("2.0-rocm72_torch213_gfx120x_all_")


@pytest.mark.parametrize(
    "specs",
    [
        ["alpha", "rocm-gfx942", "rocm-gfx1200"],
        ["alpha=*=*gfx942*", "beta=*=*gfx120x*"],
        ["beta=2.0", "rocm-gfx942"],
    ],
)
def test_mixed_targets_are_refused(client, specs):
    done = client.attempt(*specs)
    assert done.returncode and "rocm-env-target" in done.stdout + done.stderr
    assert not client.installed()


@every_client
def test_no_target_gives_a_stub_that_names_the_selector(client):
    installed = client.install("alpha", "beta=1.0")
    assert "no_target_chosen" in installed["alpha"] and "no_target_chosen" in installed["beta"]
    site_packages = client.prefix / "lib/python3.12/site-packages"
    refusal = run(sys.executable, "-B", "-c", "import alpha", check=False, PYTHONPATH=site_packages).stderr
    assert (
        "ImportError: alpha was installed with no GPU target" in refusal
        and "conda install rocm-gfx" in refusal
    )
    assert "_gfx942_" in client.install("rocm-gfx942")["alpha"]


def test_the_import_checks_remedy_switches_the_target(client):
    client.install("alpha", "rocm-gfx942")
    client.remove("rocm-gfx942")
    installed = client.install("rocm-gfx1201")
    assert "_gfx120x_all_" in installed["alpha"] and "rocm-gfx942" not in installed


@pytest.mark.parametrize("client", ["micromamba", QUICK[2]], indirect=True)
def test_the_stub_displaces_no_cpu_build_beside_a_cpu_torch(client):
    assert client.install("alpha", "pytorch=2.13=cpu*")["alpha"] == "1.0-cpu_0"


@every_client
def test_no_dependency_brings_a_torch_over_pips(client):
    before = client.install("alpha", "rocm-gfx942")
    assert client.attempt("needs-torch").returncode
    assert client.installed() == before


def test_a_label_lets_such_dependencies_use_pips_torch(client, sample_channel):
    client.channels.insert(0, (sample_channel / "label/pip-torch").as_uri())
    installed = client.install("needs-torch", "alpha", "rocm-gfx942")
    assert installed["pytorch"] == "2.13.0-external_rocm72_0"
    assert "libtorch" not in installed


def test_the_simulators_label_admits_the_cpu_torch(client, sample_channel):
    client.channels.insert(0, (sample_channel / "label/simulator").as_uri())
    installed = client.install("alpha", "rocm-gfx942", "pytorch")
    assert installed["pytorch"] == "2.13.0-cpu_0"
    assert "_simulator_" in installed["rocm-torch-abi"] and "_gfx942_" in installed["alpha"]


@pytest.mark.parametrize("asked", [["rocm-torch-conda"], ["pytorch"], []])
def test_a_conda_rocm_pytorch_comes_when_asked_for(client, tmp_path, asked):
    builds = [("2.13.0", "rocm72_mkl_py312_h1_200"), ("2.13.1", "rocm71_mkl_py312_h1_200")]
    Channel(tmp_path / "rocm").add(make_package(tmp_path / "new", "pytorch", *build) for build in builds)
    client.channels.insert(1, (tmp_path / "rocm").as_uri())
    installed = client.install("alpha", "rocm-gfx942", *asked)
    assert installed.get("pytorch") == ("2.13.0-rocm72_mkl_py312_h1_200" if asked else None)
    assert "_gfx942_" in installed["alpha"]


@pytest.mark.parametrize(
    ("variables", "label"),
    [
        ({}, "gfx942"),
        pytest.param({"HSA_OVERRIDE_GFX_VERSION": "12.0.1"}, "gfx120x_all", marks=pytest.mark.slow),
        pytest.param({"CONDA_OVERRIDE_AMDGPU_ARCH": "12.0.0"}, "gfx120x_all", marks=pytest.mark.slow),
        pytest.param({"ROCR_VISIBLE_DEVICES": ""}, "no_target_chosen", marks=pytest.mark.slow),
    ],
)
@pytest.mark.parametrize("client", ["conda"], indirect=True)
def test_the_plugin_chooses_the_largest_gpu(client, sample_channel, tmp_path, variables, label):
    for name, copy in members(next(sample_channel.glob("noarch/rocm-env-conda-plugin-*.conda"))):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(copy.read_bytes())
    add_gpus(tmp_path, (120000, 4), (90402, 1216))
    client.variables |= {"PYTHONPATH": tmp_path / "site-packages", **variables}
    assert label in client.install("alpha")["alpha"]
