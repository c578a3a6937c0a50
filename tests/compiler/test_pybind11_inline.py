"""With the real pybind11: its unused functions are never generated, and a module behaves as a plain one."""

import shutil
import subprocess

import pytest

from rocm_env.compiler.pybind11_inline import inlining_flags
from rocm_env.compiler.setup import Headers, open_session

UNUSED = '#include <torch/extension.h>\n#include <pybind11/pytypes.h>\nextern "C" int value() { return 3; }\n'
THROWER = "#include <torch/extension.h>\nvoid call(pybind11::object function) { function(); }\n"
MODULE = """#include <torch/extension.h>
void call(pybind11::object);
PYBIND11_MODULE(module, m) {
  m.def("passes_on", call);
  m.def("catches", [](pybind11::object function) -> std::string {
    try { call(function); } catch (const std::exception& error) { return error.what(); }
    return "nothing";
  });
}
"""
USE = """import module
print(module.catches(lambda: {}["key"]).splitlines()[0])
try:
    module.passes_on(lambda: 1 / 0)
except ZeroDivisionError:
    print("passed on")
"""


@pytest.fixture(scope="module")
def template(tmp_path_factory, toolbox, default_sdk):
    root = tmp_path_factory.mktemp("pybind11")
    shutil.copytree(toolbox / "include/pybind11", root / "framework/pybind11")
    (root / "framework/torch").mkdir()
    (root / "framework/torch/extension.h").write_text("#include <pybind11/pybind11.h>\n")
    (root / "empty").mkdir()
    (python,) = {path.parent.resolve() for path in toolbox.glob("include/python3*/Python.h")}
    yield open_session(
        root / "session", source_root=root / "empty", sdk=default_sdk, prefix=toolbox, cache=root / "cache",
        archs=["gfx942"], headers=Headers([root / "framework"], python),
    )  # fmt: skip
    shutil.rmtree(root)


@pytest.fixture
def fronts(make_front):
    return make_front("quick"), make_front("plain", precompile=False, ccache="")


def symbols(front, sdk, source, *flags):
    front.write("file.cpp", source)
    front.run("c++", "-fPIC", *flags, "-c", "file.cpp")
    command = [sdk.clang.with_name("llvm-nm"), "--extern-only", "file.o"]
    return subprocess.check_output(command, cwd=front.root, text=True)


def test_unused_functions_never_reach_the_optimiser(fronts, default_sdk):
    flags = ["-O2", "-Xclang", "-disable-llvm-passes"]
    quick, plain = (symbols(front, default_sdk, UNUSED, *flags) for front in fronts)
    assert "pybind11" in plain and "pybind11" not in quick and "value" in quick
    assert len(fronts[0].passes()) == len(fronts[0].passes("-include-pch")) == 1


@pytest.mark.parametrize(("level", "source"), [("-O0", UNUSED), ("-O2", UNUSED), ("-O2", THROWER)])
def test_an_object_has_the_symbols_of_a_plain_one(fronts, default_sdk, level, source):
    quick, plain = (symbols(front, default_sdk, source, level) for front in fronts)
    assert quick == plain and fronts[0].passes("-include-pch")


@pytest.mark.parametrize("start", ["", "int not_precompiled;\n"])
def test_a_python_error_crosses_files_with_its_message(front, toolbox, start):
    front.write("thrower.cpp", start + THROWER)
    front.write("module.cpp", MODULE)
    front.run("c++", "-O2", "-fPIC", "-shared", "thrower.cpp", "module.cpp", "-o", "module.so")
    said = subprocess.check_output([toolbox / "bin/python", "-c", USE], cwd=front.root, text=True)
    assert said == "KeyError: 'key'\npassed on\n"
    assert len(front.passes("-include-pch")) == (1 if start else 2)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("pybind11.h", "inline const char *error_already_set::what", "const char *error_already_set::what"),
        ("pytypes.h", "what() const noexcept override;", "what() const override;"),
    ],
)
def test_a_pybind11_that_is_written_otherwise_is_left_alone(toolbox, tmp_path, name, old, new):
    header = shutil.copytree(toolbox / "include/pybind11", tmp_path / "pybind11") / name
    assert inlining_flags([str(tmp_path)], tmp_path)
    header.write_text(header.read_text().replace(old, new))
    assert inlining_flags([str(tmp_path)], tmp_path) == []
