import os

import pytest

from rocm_env.core.cache_usage import entries, in_use, parse_size, prune
from rocm_env.core.errors import InputError


@pytest.fixture
def cache(tmp_path):
    for age, name in enumerate(("pch/new", "store/middle", "pch/old", "not-ours/file")):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "data").write_bytes(bytes(1000))
        os.utime(tmp_path / name, (1e9 - age, 1e9 - age))
    return tmp_path


def test_the_least_recently_used_goes_first(cache):
    assert prune(cache, 2500) == 1000
    assert {entry.path.name for entry in entries(cache)} == {"new", "middle"}


def test_only_our_own_folders_are_removed(cache):
    assert prune(cache, 0) == 3000
    assert (cache / "not-ours/file/data").exists()


def test_nothing_is_removed_during_a_build(cache):
    with in_use(cache):
        assert prune(cache, 0) is None
    assert len(entries(cache)) == 3


def test_sizes_as_typed():
    assert [parse_size(text) for text in ("1024", "1k", "0.5 GiB", "2MB")] == [1024, 1024, 1 << 29, 2 << 20]
    with pytest.raises(InputError, match="20G"):
        parse_size("plenty")
