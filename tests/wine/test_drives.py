"""The case include-root on another drive than Python, and behind an alias."""

import os
import shutil
from pathlib import Path

import pytest

from rocm_env.cli.main import main
from rocm_env.core.paths import path_within, relative_or_absolute
from rocm_env.port.porter import plan_port
from rocm_env.sources.folders import snapshot


def test_relative_where_there_is_a_way_and_absolute_where_not(include_root):
    source, alias = include_root / "src/lib/bind.cpp", Path("S:/", include_root.name)
    for start in (r"C:\Python", alias):
        with pytest.raises(ValueError, match="on mount"):
            os.path.relpath(source, start)
    assert Path(relative_or_absolute(source, r"C:\Python")).samefile(source)
    assert relative_or_absolute(source, alias) == "src/lib/bind.cpp"
    assert relative_or_absolute(alias / "src", str(include_root).upper()) == "src"
    assert relative_or_absolute(include_root / "tests", include_root / "src") == "../tests"
    assert path_within(include_root, alias / "src") is None


@pytest.mark.parametrize("drive", ["D:/My Projects", "S:/"], ids=["other drive", "alias"])
def test_the_porter_follows_every_include(include_root, drive):
    port = plan_port(Path(drive, include_root.name), None)
    port.write()
    assert {finding.severity for finding in port.findings} == {"mended"}
    assert {"src/lib/cuda_utils.inl", "src/lib/gpu/cuda_compat.cuh"} <= set(port.changes)
    assert "hipSetDevice" in (include_root / "src/lib/cuda_utils.inl").read_text()
    assert "kThreads = 64" in (include_root / "src/lib/gpu/hip_compat.cuh").read_text()


def test_the_command_takes_a_folder_and_an_archive(include_root, capsys):
    archive = shutil.make_archive(str(include_root), "gztar", include_root)
    for what in (f"S:\\{include_root.name}", archive):
        assert main(["port", what, "--json"]) == 0
        assert '"src/lib/cuda_utils.h"' in capsys.readouterr().out


def test_both_names_give_one_private_copy(include_root):
    copy = snapshot(include_root)
    assert copy.drive == "E:" and snapshot(Path("S:/", include_root.name)) == copy


def test_an_include_in_another_case_is_followed(tmp_path):
    (tmp_path / "Sub").mkdir()
    (tmp_path / "k.cu").write_text('#include "sub\\TABLE.def"\n#include <sub/OTHER.def>')
    for name in ("Table.def", "Other.def"):
        (tmp_path / "Sub" / name).write_text("cudaFree")
    assert plan_port(tmp_path, None).changes == {"Sub/Table.def": "hipFree", "Sub/Other.def": "hipFree"}


def test_code_for_windows_is_live_and_code_for_linux_is_not(tmp_path):
    ptx = 'asm("bar.sync 0;");'
    (tmp_path / "k.cu").write_text(f"#ifdef _WIN32\n{ptx}\n#endif\n#ifdef __linux__\n{ptx}\n#endif\n")
    assert [(each.kind, each.line) for each in plan_port(tmp_path, None).findings] == [("PTX", 2)]
