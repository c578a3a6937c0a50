import json
import tarfile

import pytest
import zstandard

from rocm_env.audit import archives, audit_file
from rocm_env.cli.main import main
from rocm_env.core.errors import InputError


def problems(path, **options):
    return [(problem.kind, problem.file) for problem in audit_file(path, **options).problems]


@pytest.mark.parametrize("form", ["wheel", "conda"])
def test_only_some_libraries_have_device_code(make, kernels, form):
    files = {"ops/cpu.so": make.link(make.host_object(), name="cpu.so"), "ops/__init__.py": ""}
    package = getattr(make, form)(files)
    assert problems(package) == [("no-device-code", package.name)]
    package = getattr(make, form)({**files, "ops/gpu.so": make.link(kernels)})
    assert problems(package, archs=["gfx942"]) == []
    assert problems(package, archs=["gfx942", "gfx950"]) == [("missing-target", "ops/gpu.so")]


def test_our_own_package_says_which_targets_it_must_have(make, kernels):
    files = {
        "ops.so": make.link(kernels),
        "info/rocm-env-build/manifest.json": '{"gfx": ["gfx942", "gfx950"]}',
    }
    assert problems(make.conda(files)) == [("missing-target", "ops.so")]
    assert problems(make.conda(files), archs=["gfx942"]) == []


def test_build_paths_count_only_where_they_are_installed(make, kernels):
    prefix = "/build/host_env_placehold"
    files = {
        "ops.so": make.link(kernels),
        "bin/tool": f"#!{prefix}/bin/python",
        "ops/config.py": "SOURCES = '/build/work'",
        "info/recipe/rendered_recipe.yaml": "/build/work",
    }
    package = make.conda(
        files, paths=[{"_path": "bin/tool", "file_mode": "text", "prefix_placeholder": prefix}]
    )
    assert problems(package, forbidden_paths=["/build/"]) == [("build-path", "ops/config.py")]


@pytest.mark.parametrize("length", [0, 10, 100, 5000])
def test_truncated_library_in_a_package(make, kernels, length):
    whole = make.link(kernels).read_bytes()
    assert problems(make.wheel({"a.so": whole, "b.so": whole[:length]})) == [("unreadable", "b.so")]


@pytest.mark.parametrize("form", ["wheel", "conda"])
@pytest.mark.parametrize("name", ["../outside", "/outside", "a/../../outside", "..\\outside"])
def test_member_that_leads_out(make, form, name):
    with pytest.raises(InputError, match="leads out"):
        audit_file(getattr(make, form)({name: "text"}))


def test_links_must_stay_inside(make, kernels):
    files = {"lib/ops.so.1": make.link(kernels)}
    assert problems(make.conda(files, links={"lib/ops.so": "../lib/ops.so.1"})) == []
    with pytest.raises(InputError, match="leads out"):
        audit_file(make.conda(files, links={"lib/ops.so": "../../ops.so.1"}))


def test_wheel_that_expands_past_the_limit(make, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands past"):
        audit_file(make.wheel({"zeros": bytes(8 << 20)}))


def test_conda_package_is_refused_on_the_size_in_a_header(make):
    member = tarfile.TarInfo("zeros")
    member.size = 1 << 32
    with pytest.raises(InputError, match="expands past 256 MiB"):
        audit_file(make.wheel({"pkg-a.tar.zst": zstandard.compress(member.tobuf())}, "a.conda"))


def test_tar_name_that_expands_past_the_limit(make, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands past"):
        audit_file(make.conda({"a" * (8 << 20): ""}))


@pytest.mark.parametrize("content", [b"", b"text", b"PK\x03\x04 and no more"])
def test_file_that_is_no_binary_is_bad_input(tmp_path, capsys, content):
    (tmp_path / "ops.whl").write_bytes(content)
    assert main(["audit", str(tmp_path / "ops.whl"), "--json"]) == 2
    assert "ops.whl" in json.loads(capsys.readouterr().out)["error"]["message"]


def test_command(make, kernels, capsys):
    library = str(make.link(kernels))
    assert main(["audit", library, "--gfx", "MI300X"]) == 0
    assert "3 kernels for gfx942" in capsys.readouterr().out
    assert main(["audit", library, "--gfx", "gfx120X-all", "--json"]) == 5
    (result,) = json.loads(capsys.readouterr().out)["files"]
    assert [problem["kind"] for problem in result["problems"]] == ["missing-target"] * 2 + ["extra-target"]
