"""Files, links and encodings as people have them."""

import codecs
import os

import pytest

from rocm_env.core.errors import InputError
from rocm_env.port import port_tree, project

CLEAN = '#include <cuda.h>\n#define FREE(p) \\\n  cudaFree(p)\n// café\nasm("bar.sync 0;");\n'


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
    ],
)
def test_marks_and_line_ends_change_nothing(port, saved):
    clean, other = port(CLEAN), port(saved)
    assert other.text == clean.text
    assert [finding for finding in other.findings if finding.kind != "ENC"] == clean.findings


def test_latin_1_passes_through(port):
    clean, other = port(CLEAN), port(CLEAN.encode("latin-1"))
    assert other.text == clean.text.encode("latin-1").decode()
    assert other.findings == clean.findings


def test_includes_are_followed_whatever_their_suffix_and_script(port):
    name = "с пробелом/表.tcc"  # noqa: RUF001
    ported = port({"k.cu": f"#include <{name}>", f"root/{name}": "cudaFree", "notes.txt": "cudaFree"})
    assert (ported.files[f"root/{name}"], ported.files["notes.txt"]) == ("hipFree", "cudaFree")


def test_links_within_the_tree_lead_to_one_ported_file(tree):
    root = tree(
        {"k.cu": '#include <alias/a.def>\n#include "b.h"', "real/a.def": "cudaFree", "real/c.h": "cudaFree"}
    )
    (root / "alias").symlink_to("real")
    (root / "b.h").symlink_to("real/c.h")
    (root / "loop").symlink_to(".")
    (root / "broken.h").symlink_to("nowhere")
    port_tree(root, None)
    assert [(root / name).read_text() for name in ("alias/a.def", "b.h")] == ["hipFree"] * 2
    assert (root / "b.h").is_symlink()


def test_nothing_is_written_outside_the_tree(tree):
    users, root = tree(dict.fromkeys(("a.h", "b.h", "sub/c.h"), "cudaFree")), tree({})
    (root / "a.h").symlink_to(users / "a.h")
    os.link(users / "b.h", root / "b.h")
    (root / "sub").symlink_to(users / "sub")
    port_tree(root, None)
    assert {path.read_text() for path in users.rglob("*.h")} == {"cudaFree"}
    assert [(root / name).read_text() for name in ("a.h", "b.h")] == ["hipFree"] * 2


def test_a_vendored_library_that_knows_hip_is_left_alone(port):
    aware = "#ifdef __CUDACC__\n#include <cuda.h>\n#endif\n#ifdef __HIP__\n#endif\n"
    ported = port({"third_party/vec/platform.h": aware, "third_party/old/a.h": "cudaFree"})
    assert ported.files == {"third_party/vec/platform.h": aware, "third_party/old/a.h": "hipFree"}


def test_a_recipe_can_leave_files_alone(port):
    assert port({"k.cu": "cudaFree", "gen/a.h": "cudaFree"}, leave_alone=("gen/*",)).files == {
        "k.cu": "hipFree",
        "gen/a.h": "cudaFree",
    }


def test_a_file_past_the_limit_is_refused(tree):
    root = tree({"k.cu": ""})
    os.truncate(root / "k.cu", project.MAX_SOURCE_BYTES + 1)
    with pytest.raises(InputError, match="64 MiB"):
        port_tree(root, None)
