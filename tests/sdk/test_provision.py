"""Which SDK, torch and Python a build takes. Nothing is compiled here."""

import os
import shutil
import sys
from dataclasses import replace
from unittest.mock import Mock, patch

import pytest
from channels import serving
from commands import PROJECTS, replace_in
from installations import make_conda_channel, make_index
from machines import add_program
from sdk_layouts import add_rocm_torch, empty_parts, lay_out, lay_out_core, lay_out_devel, write

from rocm_env.conda import variants
from rocm_env.conda.index import link_channel
from rocm_env.conda.pins import pins_for
from rocm_env.conda.rattler_build import Launcher
from rocm_env.conda.resolver import Resolver
from rocm_env.conda.support import support_packages
from rocm_env.core.digests import file_sha256
from rocm_env.core.errors import InputError, SdkError
from rocm_env.matrix.cells import Request
from rocm_env.matrix.provision import provisions
from rocm_env.project.tools import choose_tools
from rocm_env.sdk import indexes
from rocm_env.sdk.choice import DEFAULT_SDK_ROCM
from rocm_env.settings.tool import Settings, load_settings
from rocm_env.sources.downloads import debian_folder
from rocm_env.sources.registries import DEBIAN_SNAPSHOT
from rocm_env.targets import parse_targets

PYTHON = "{}.{}".format(*sys.version_info)
PAIR = variants.torch_variant(variants.DEFAULT_TORCH)


@pytest.fixture(scope="module")
def resolver():
    return Resolver(load_settings(), tested=False)


@pytest.fixture(scope="module")
def debian_files(resolver):
    """A mirror with the SDK's sources. A cache may keep the SDK itself after they were removed."""
    resolver.support("rocm-env-sdk", PAIR).recipe.fetch_sources(load_settings())
    return debian_folder()


@pytest.fixture
def parts(tmp_path):
    return empty_parts(tmp_path / "parts")


@pytest.fixture
def provide(tmp_path, monkeypatch, resolver):
    monkeypatch.setenv("ROCM_ENV_SYSTEM_ROOT", str(tmp_path))
    for name in ("ROCM_HOME", "ROCM_PATH", "HIP_PATH", "VIRTUAL_ENV", "PIXI_PROJECT_ROOT"):
        monkeypatch.delenv(name, raising=False)
    request = Request((), tuple(parse_targets("gfx942")), (), (), tmp_path, Settings(), dry_run=True)
    return lambda resolver=resolver, **options: provisions(replace(request, **options), resolver)[0]


def test_bare_machine_takes_the_defaults(provide):
    provision = provide()
    assert (provision.sdk_root, provision.torch_python) == (None, None)
    assert provision.variant == PAIR | {"python": variants.DEFAULT_PYTHON}


def test_machines_sdk_serves_if_it_is_complete(provide, tmp_path, parts, monkeypatch):
    root = lay_out(tmp_path / "opt/rocm", parts, rocm="7.14.0")
    provision = provide()
    assert (provision.sdk_root, provision.variant["rocm"]) == (root, "7.14")
    assert pins_for(provision.variant) == pins_for(provide(sdk="default").variant) != []
    assert provide(torches=("2.13-rocm7.2",)).sdk_root is None
    (root / "include/thrust/complex.h").write_text("// patched")
    assert provide().variant != provision.variant
    (root / "include/thrust/complex.h").unlink()
    assert provide().sdk_root is None
    monkeypatch.setenv("ROCM_HOME", str(root))
    with pytest.raises(SdkError, match=r"thrust/complex\.h"):
        provide()


@pytest.mark.parametrize("named", [False, True])
def test_a_runtime_alone_is_no_obstacle(provide, tmp_path, monkeypatch, caplog, named):
    write(tmp_path / "opt/rocm/lib/libamdhip64.so.7", "")
    if named:
        monkeypatch.setenv("ROCM_PATH", str(tmp_path / "opt/rocm"))
    assert provide().sdk_root is None and "has the runtime only" in caplog.text


@pytest.mark.parametrize(
    ("torch", "rocm", "part"),
    [("2.13", "7.2", "/whl/rocm7.2"), ("2.13", "7.14", "/whl-multi-arch/"), ("2.16", "10.2", "/whl-next/")],
)
def test_the_index_goes_by_the_rocm_version(torch, rocm, part):
    assert indexes.torch_index(torch, rocm).endswith(part)


def test_nightly_torch_derives_its_pair(provide, tmp_path, parts):
    site = add_rocm_torch(tmp_path / "venv", "2.16.0.dev20261201+rocm10.2", "7.17.1", "10.2.0")
    with pytest.raises(SdkError, match="--sdk therock"):
        provide(torch_from=tmp_path / "venv")
    lay_out_core(site, parts)
    with pytest.raises(SdkError, match=r"(?s)hipblas.*rocm\[devel\]"):
        provide(torch_from=tmp_path / "venv")
    lay_out_devel(site, parts, "ready")
    provision = provide(torch_from=tmp_path / "venv")
    assert [provision.variant[key] for key in ("pytorch", "rocm", "python")] == ["2.16", "10.2", PYTHON]
    assert provision.sdk_root == site / "_rocm_sdk_devel"
    assert pins_for(provision.variant)


def test_active_torch_is_the_default_unless_another_is_asked_for(provide, tmp_path, monkeypatch):
    add_rocm_torch(tmp_path / "venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    assert provide().torch_python == provide(pythons=(PYTHON,)).torch_python == tmp_path / "venv/bin/python"
    assert provide(pythons=("3.11",)).torch_python is provide(torches=("2.12",)).torch_python is None
    with pytest.raises(InputError, match="supplies Python"):
        provide(torch_from=tmp_path / "venv", pythons=("3.11",))


def test_torch_that_is_no_rocm_build(provide, tmp_path, monkeypatch):
    add_rocm_torch(tmp_path / "venv", "2.13.0", None, None)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    assert provide().torch_python is None
    with pytest.raises(InputError, match="CPU build"):
        provide(torch_from=tmp_path / "venv")


def test_run_and_build_choose_the_same_sdk(provide, tmp_path, parts, toolbox):
    add_rocm_torch(tmp_path / "venv")
    supplier = Mock(compilers=lambda outside_sdk: toolbox)
    for rocm, is_taken in (("7.2.0", True), ("7.1.1", False)):
        root = lay_out(tmp_path / rocm / "opt/rocm", parts, rocm=rocm)
        with patch.dict(os.environ, ROCM_ENV_SYSTEM_ROOT=str(tmp_path / rocm)):
            tools = choose_tools(Settings(torch_from=str(tmp_path / "venv")), ["gfx942"], supplier)
            for_build = provide(torch_from=tmp_path / "venv").sdk_root
        assert (tools.sdk.root == root, for_build == root) == (is_taken, is_taken)


def test_the_default_sdk_is_of_the_rocm_that_the_choice_takes_it_for(resolver):
    assert resolver.support_recipe("rocm-env-sdk", PAIR).version.startswith(f"{DEFAULT_SDK_ROCM}.")


def test_a_torch_alone_means_its_first_pair_if_it_has_none_with_the_default_rocm():
    assert [variants.torch_variant(torch)["rocm"] for torch in ("2.9", "2.15")] == ["7.2", "10.0"]


def test_sdk_of_another_hip_major(provide, tmp_path, parts):
    add_rocm_torch(tmp_path / "venv", "2.9.1+rocm6.4", "6.4.1", None)
    lay_out(tmp_path / "opt/rocm", parts)
    with pytest.raises(SdkError, match="runs on HIP 6"):
        provide(torch_from=tmp_path / "venv")


def test_torch_that_loads_rocm_gets_a_cpu_build_for_the_simulator(provide, tmp_path):
    write(add_rocm_torch(tmp_path / "venv") / "torch/lib/libtorch.so", "\0libtorch_hip.so\0")
    sources = [
        provide(torch_from=tmp_path / "venv", runner=name).variant["torch_source"]
        for name in ("auto", "none")
    ]
    assert sources == ["external_simulated", "external"]


class TestWithoutDebian:
    @pytest.fixture
    def built_sdk(self, resolver, toolbox):
        return support_packages(resolver.support("rocm-env-sdk", PAIR), load_settings(), Launcher())[0]

    @pytest.fixture
    def fetch(self, provide, built_sdk, tmp_path, monkeypatch):
        """With an empty cache and Ubuntu's apt settings. A folder stands for AMD's indexes."""
        for first in indexes.AMD_INDEXES:
            monkeypatch.setitem(indexes.AMD_INDEXES, first, str(tmp_path / "index"))
        monkeypatch.setenv("ROCM_ENV_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("ROCM_ENV_APT_FOLDER", str(tmp_path / "apt"))
        write(
            tmp_path / "apt/sources.list.d/ubuntu.sources",
            "Types: deb\nURIs: http://mirror.invalid/ubuntu/\n",
        )
        link_channel(tmp_path / "empty", [])
        bare = Settings(conda_forge=str(tmp_path / "empty"))
        afresh = Resolver(load_settings(), tested=False)  # a rendered recipe names the cache
        return lambda request=(), **settings: provide(
            afresh, dry_run=False, settings=replace(bare, **settings), **dict(request)
        )

    @staticmethod
    def offered(failure):
        return [line.split("=")[0].split()[-1] for line in failure.value.remedy.splitlines()[1:]]

    def test_a_mirror_that_lacks_a_file_does_not_start_a_large_download(self, fetch, tmp_path):
        with pytest.raises(SdkError, match="No such file") as failure:
            fetch(debian_mirror=str(tmp_path / "empty"))
        assert self.offered(failure) == ["ROCM_ENV_DEBIAN_MIRROR", "ROCM_ENV_SDK_CHANNEL", "ROCM_ENV_SDK"]

    def test_wheels_are_not_offered_for_a_rocm_that_they_lack(self, fetch, tmp_path):
        add_rocm_torch(tmp_path / "venv")
        with pytest.raises(SdkError, match="no Debian mirror") as failure:
            fetch({"torch_from": tmp_path / "venv"})
        assert self.offered(failure) == ["ROCM_ENV_DEBIAN_MIRROR", "ROCM_ENV_SDK_CHANNEL"]

    def test_an_installed_rocm_of_another_minor_serves(self, fetch, tmp_path, parts, caplog):
        add_rocm_torch(tmp_path / "venv")
        root = lay_out(tmp_path / "opt/rocm", parts, rocm="7.1.1")
        assert fetch({"torch_from": tmp_path / "venv"}).sdk_root == root
        assert "no compatibility between minor releases" in caplog.text

    def test_ubuntu_takes_debians_address_from_its_own_files(self, debian_files, fetch, tmp_path):
        (tmp_path / "site").mkdir()
        (tmp_path / "site/debian").symlink_to(debian_files)
        with serving(tmp_path / "site") as address:
            template = f"Suite: trixie\nBaseURI: {address}/debian/\n"
            write(tmp_path / "usr/share/python-apt/templates/Debian.info", template)
            assert fetch().sdk_root is None
        assert list(tmp_path.glob("cache/**/*.deb"))

    @pytest.mark.parametrize("known_to", ["apt", "a comment"])
    def test_the_snapshot_archive_serves_what_the_mirror_has_dropped(
        self, debian_files, fetch, tmp_path, known_to
    ):
        """The first form is built into Debian's libapt-pkg 7; the second is in its container image."""
        (tmp_path / "site/archive/debian").mkdir(parents=True)
        (tmp_path / "site/archive/debian" / DEBIAN_SNAPSHOT).symlink_to(debian_files)
        with serving(tmp_path / "site") as address:
            sources = f"Types: deb\nURIs: {address}/debian\n"
            if known_to == "apt":
                line = f'Acquire::Snapshots::URI::Origin::Debian "{address}/archive/debian/@SNAPSHOTID@/";'
                add_program(tmp_path / "usr/bin/apt-config", f"echo '{line}'")
            else:
                sources += f"# {address}/archive/debian/20250520T000000Z\n"
            write(tmp_path / "apt/sources.list.d/ubuntu.sources", sources)
            assert fetch().sdk_root is None
        assert len(list(tmp_path.glob("cache/**/*.deb"))) == 20

    def test_with_no_address_of_debian_it_moves_to_amds_wheels(self, fetch, tmp_path, parts, caplog):
        make_index(tmp_path, parts, rocm="7.14.0")
        provision = fetch()
        assert provision.sdk_root.name == "_rocm_sdk_devel" and "GB" in caplog.text
        assert [provision.variant[key] for key in ("pytorch", "rocm", "python")] == ["2.14", "7.14", "3.13"]
        assert pins_for(provision.variant)

    def test_a_source_that_cannot_be_had_stops_it_before_the_wheels(self, fetch, tmp_path):
        recipe = shutil.copytree(PROJECTS / "doubler", tmp_path / "doubler")
        gone = f"url: {debian_folder().as_uri()}/pool/gone.tar.gz\n    sha256: {'a' * 64}"
        replace_in(recipe / "recipe.yaml", "path: project", gone)
        with pytest.raises(InputError, match=r"gone\.tar\.gz"):
            fetch({"what": (str(recipe),)})
        assert not list(tmp_path.glob("cache/*/sdks/*"))

    def test_channel_that_has_the_sdk(self, fetch, built_sdk, tmp_path):
        link_channel(tmp_path / "filled", [built_sdk])
        assert fetch(sdk_channel=str(tmp_path / "filled")).sdk_root is None
        (downloaded,) = tmp_path.glob("cache/*/support/*/linux-64/*.conda")
        assert file_sha256(downloaded) == file_sha256(built_sdk)
        downloaded.write_bytes(b"damaged")
        fetch(sdk_channel=str(tmp_path / "filled"))
        assert file_sha256(downloaded) == file_sha256(built_sdk)

    @pytest.mark.slow
    def test_conda_forges_packages(self, fetch, tmp_path, parts):
        provision = fetch({"sdk": "conda-forge"}, sdk_channel=str(make_conda_channel(tmp_path, parts)))
        assert (provision.sdk_root / "conda-meta").is_dir() and provision.variant["rocm"] == "7.2"

    @pytest.mark.slow
    def test_amds_index(self, fetch, tmp_path, parts):
        provision = fetch(rocm_index=str(make_index(tmp_path, parts)))
        assert (provision.sdk_root.name, provision.variant["rocm"]) == ("_rocm_sdk_devel", "10.2")
