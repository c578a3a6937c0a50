import os

import pytest

from rocm_env.core.cache_usage import entries, in_use, parse_size, prune
from rocm_env.core.errors import InputError

NEW, MIDDLE, OLD = "a" * 32, "b" * 32, "c" * 32
USERS_OWN = (
    "sizes.json",
    "sources/thesis/chapter1.tex",
    "sources/debian/control",
    "sources/pypi/notes/list.txt",
    "sources/trees/oak/leaf.jpg",
    "logs/train.log",
    "logs/unit-test.log",
    f"logs/run-{'d' * 32}.log",
    f"sessions/{'d' * 32}/cookies",
    f"store/{'d' * 32}/model.pt",
    "builds/v1.0/app",
    "recipes/pancakes/recipe.yaml",
    "bytecode/notes/contract.sol",
    "environments/py312/bin/python",
    "support/.download.partial",
)


def write(path, content=bytes(1000)):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.fixture
def cache(tmp_path):
    write(tmp_path / "locks" / MIDDLE, b"")
    for age, name in enumerate((f"pch/{NEW}", f"store/{MIDDLE}", f"pch/{OLD}")):
        write(tmp_path / name / "data")
        os.utime(tmp_path / name, (1e9 - age, 1e9 - age))
    return tmp_path


def test_the_least_recently_used_goes_first(cache):
    assert prune(cache, 2500) == 1000
    assert {entry.path.name for entry in entries(cache)} == {NEW, MIDDLE}


def test_the_users_files_stay_even_in_folders_that_are_named_like_ours(cache):
    for name in USERS_OWN:
        write(cache / name, name.encode())
    assert prune(cache, 0) == 3000
    assert [(cache / name).read_text() for name in USERS_OWN] == list(USERS_OWN)


def test_a_cache_of_the_first_release_is_taken_over(tmp_path):
    names = (
        "builds/my-ext-gfx110Xall-py3.12-0123abcd/output/work/a.o",
        "ccache/a/0/resultR",
        f"recipes/{NEW}/checksums.json",
        f"solved/{NEW}/done",
        f"sources/trees/{NEW}/checksums.json",
        "sources/pypi/m/my-ext/my_ext-1.0.tar.gz",
        "sources/debian/pool/main/r/rocm-hipamd/libamdhip64-dev_7.2_amd64.deb",
        f"support/rocm-env-sdk-{NEW}/linux-64/rocm-env-sdk-7.2-0.conda",
        f"toolboxes/{NEW}/bin/python",
        "store/.x1y2z3_w.partial/include/a.h",
        "bytecode/usr/lib/os.cpython-312.pyc",
    )
    for name in names:
        write(tmp_path / name)
    write(tmp_path / "logs/my-ext-gfx942-py3.12-0123abcd.log", b"$ /bin/rattler-build build\n")
    write(tmp_path / "locks" / NEW, b"")
    prune(tmp_path, 0)
    assert {path.parent.name for path in tmp_path.rglob("*") if path.is_file()} == {"locks"}


def test_nothing_is_removed_during_a_build(cache):
    with in_use(cache):
        assert prune(cache, 0) is None
    assert len(entries(cache)) == 3


def test_sizes_as_typed():
    assert [parse_size(text) for text in ("1024", "1k", "0.5 GiB", "2MB")] == [1024, 1024, 1 << 29, 2 << 20]
    with pytest.raises(InputError, match="20G"):
        parse_size("plenty")
