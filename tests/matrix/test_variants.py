import pytest

from rocm_env.conda.variants import python_variant, read_variant, target_keys, target_variant, torch_variant
from rocm_env.core.errors import InputError
from rocm_env.core.library import variant_files
from rocm_env.targets import FAMILIES, parse_targets

TARGETS = "gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1101 gfx1150 gfx1151 gfx1200 gfx1201"


def test_each_target_and_family_has_a_file_that_agrees_with_the_table():
    files = variant_files("gfx")
    for name in (*TARGETS.split(), *FAMILIES):
        assert read_variant(files[name]) == target_keys(parse_targets(name)[0])


def test_a_family_serves_each_member():
    variant = target_variant(parse_targets("gfx120X-all")[0])
    assert variant == {"gfx": "gfx120X-all", "gfx_label": "gfx120x_all", "gfx_isa": "==12.0.0|==12.0.1"}


def test_a_target_needs_no_file():
    assert target_variant(parse_targets("gfx1102")[0])["gfx_isa"] == "==11.0.2"


@pytest.mark.parametrize("typed", ["3.10", "310", "py310", "cp310", "Python3.10", "3.10.*"])
def test_python_as_typed(typed):
    assert python_variant(typed) == {"python": "3.10"}


@pytest.mark.parametrize("typed", ["2.14", "2.14-rocm7.2", "2.14+ROCm7.2"])
def test_torch_as_typed(typed):
    assert torch_variant(typed).items() >= {"pytorch": "2.14", "rocm": "7.2"}.items()


@pytest.mark.parametrize(
    "saved",
    [
        b"python: 3.10",
        b"python:\r\n  - 3.10  # not 3.1\r\n\r\n",
        b"\xef\xbb\xbf---\npython: ['3.10']\n",
        'python: ["3.10"]\n'.encode("utf-16"),
    ],
)
def test_a_users_file_comes_first_however_it_is_saved(workspace, saved):
    (workspace.root / "variants/python").mkdir(parents=True)
    (workspace.root / "variants/python/3.12.yaml").write_bytes(saved)
    assert python_variant("3.12") == {"python": "3.10"}


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"python: [3.11, 3.12]", "exactly one value"),
        (b"python: 3.11\npython: 3.12", "twice"),
        (b"pyhton: 3.11", "has no key python"),
        ("python: \u201c3.11\u201d".encode(), "X.Y"),
        (b"python: [", "not valid YAML"),
        (b"", "no variant keys"),
        (b"# caf\xe9\npython: 3.11", "UTF-8"),
        (b"#" * (2 << 20), "1 MiB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_the_cause(workspace, saved, cause):
    (workspace.root / "variants/python").mkdir(parents=True)
    (workspace.root / "variants/python/3.12.yaml").write_bytes(saved)
    with pytest.raises(InputError, match=cause):
        python_variant("3.12")


def test_shards_cover_the_matrix_once_and_keep_a_python_together(workspace):
    matrix = ["torch-scatter", "--gfx", "gfx90a,gfx942,gfx1100", "--python", "3.11,3.12", "--dry-run"]
    shards = [workspace.build(*matrix, "--shard", f"{index}/2").cells for index in (1, 2)]
    assert [{cell["python"] for cell in cells} for cells in shards] == [{"3.11"}, {"3.12"}]
    assert all([cell["gfx"] for cell in cells] == ["gfx90a", "gfx942", "gfx1100"] for cells in shards)
    assert not workspace.channel.exists()
