"""The index names only whole files that are there, wherever a write fails."""

import errno
import itertools
import os

import pytest

from rocm_env.channel.local import Channel
from rocm_env.conda.build_record import write_build_record
from rocm_env.conda.index import read_index
from rocm_env.conda.rattler_build import Launcher
from rocm_env.core.digests import file_sha256


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """Two builds of one cell, from different inputs."""
    root = tmp_path_factory.mktemp("builds")
    (root / "recipe.yaml").write_text(
        'package: {name: empty, version: "1"}\n'
        'build: {string: "gfx942_h${{ hash }}_0", variant: {use_keys: [inputs]}}'
    )
    packages = {}
    for inputs in ("old", "new"):
        (packages[inputs],) = Launcher().build(
            root, {"inputs": inputs}, channels=[], folder=root / inputs, log=root / "log"
        )
        write_build_record(packages[inputs], {"inputs": inputs})
    return packages


def listed(channel):
    entries = read_index(channel.root / "linux-64")
    assert all(file_sha256(channel.root / "linux-64" / name) == entries[name]["sha256"] for name in entries)
    return list(entries)


def test_a_full_disk_at_any_write_leaves_a_valid_channel(builds, tmp_path, monkeypatch):
    rename = os.replace
    for failing in itertools.count():
        channel, writes = Channel(tmp_path / str(failing)), itertools.count()
        channel.add([builds["old"]])

        def replace(source, target, failing=failing, writes=writes):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            rename(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace)
            try:
                channel.add([builds["new"]])
                break
            except OSError:
                assert listed(channel) == [builds["old"].name]
        channel.add([builds["new"]])
        assert listed(channel) == [builds["new"].name]
    assert failing >= 3
    assert channel.find("empty", "old") is None and channel.find("empty", "new").name == builds["new"].name


def test_a_damaged_package_is_not_up_to_date_and_is_replaced(builds, tmp_path):
    channel = Channel(tmp_path)
    channel.add([builds["old"]])
    channel.find("empty", "old").write_bytes(b"damaged")
    assert channel.find("empty", "old") is None
    channel.add([builds["old"]])
    assert listed(channel) == [builds["old"].name]
