"""What the porter does and says for the kinds of code that the most wanted extensions have."""

import json
import subprocess

import cuda_programs
import pytest
from ptx.running import shell

from rocm_env.cli.main import main
from rocm_env.compiler.failures import read_failure
from rocm_env.core.errors import InputError

SAMPLING = """__global__ void sample(int* idxs) {
  old = dists_i[0];  // the furthest
  if (tid==0)
    idxs[j] = old;
}"""
REQUEST = """extern __shared__ char tile[];
const int SHARED = {};
void allow(int bytes) {{
  cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED);
}}"""
WITH_FALLBACK = """#include <nvrtc.h>
#include <string>
__global__ void built_ahead() { printf("|fallback"); }
int main() {
  nvrtcProgram program;
  size_t size;
  if (nvrtcCreateProgram(&program, "", "k.cu", 0, nullptr, nullptr) != NVRTC_SUCCESS) return 1;
  if (nvrtcCompileProgram(program, 0, nullptr) == NVRTC_SUCCESS) return nvrtcGetPTXSize(program, &size), 2;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, 0);
  nvrtcGetProgramLog(program, log.data());
  printf("%s", log.c_str());
  nvrtcDestroyProgram(&program);
  built_ahead<<<1, 1>>>();
  cudaDeviceSynchronize();
}
"""


def judged(root, capsys):
    main(["port", str(root), "--json"])
    return json.loads(capsys.readouterr().out)


def test_a_known_patch_reaches_a_copy_and_its_switch_works(tree, capsys):
    root = tree({"k.cu": SAMPLING})
    [finding] = judged(root, capsys)["findings"]
    assert (finding["kind"], finding["severity"], finding["line"]) == ("PATCH", "mended", 2)
    setting = finding["remedy"].partition("set ")[2].partition(" under")[0]
    (root / "rocm-env.toml").write_text(f"format = 1\n[build]\n{setting}\n")
    assert judged(root, capsys)["findings"] == []


def test_a_known_patch_is_applied_once_and_only_to_the_exact_lines(port):
    patched = port(SAMPLING).text
    assert patched == SAMPLING.replace("[0];", "[0]; __syncthreads();")
    for other in (patched, SAMPLING.replace("  old =", "  bold ="), SAMPLING.replace("==0", "==01")):
        assert port(other).text == other


def test_a_known_patch_may_replace_a_part_of_a_macro(port):
    macros = "#define caAtomicAdd\n#define GROUP(group) \\\n  CA_SET_GROUP_MASK((group), {})\n"
    assert port(macros.format("0xffffffffu")).text == macros.format("rocm_env_activemask()")


def test_a_known_patch_may_guard_a_statement(port):
    load = "wmma::load_matrix_sync(act_frag, activation_aux + 1);"
    code = "void threadblock_layer() {{ if (BACKWARD) {{{} " + load + " }} }}"
    assert port(code.format("")).text == code.format(" if (activation_aux)")


def test_an_unknown_patch_is_bad_input(port):
    with pytest.raises(InputError, match="Did you mean marlin-scales"):
        port(SAMPLING, skip_patches=("marlin-scale",))


def test_a_known_patch_reaches_each_copy_in_a_file_however_it_is_laid_out(port):
    on_one_line = SAMPLING.replace("(tid==0)\n   ", "(tid == 0)").replace("sample(", "sample_again(")
    both = f"{SAMPLING}\n{on_one_line}"
    assert port(both).text == both.replace("[0];", "[0]; __syncthreads();")


@pytest.mark.parametrize(
    ("size", "found"), [("96 * 1024", ["look"]), ("sizeof(Tile)", ["mended"]), ("16 * 1024", [])]
)
def test_large_shared_memory_is_about_speed_and_not_about_building(tree, capsys, size, found):
    verdict = judged(tree({"k.cu": REQUEST.format(size)}), capsys)
    assert [each["severity"] for each in verdict["findings"] if each["kind"] == "SPEED"] == found
    assert verdict["verdict"] == "portable"


@pytest.mark.parametrize(
    ("modules", "is_offered"),
    [
        ("[CUDAExtension('a', ['k.cu'])]", False),
        ("[CUDAExtension('a', ['k.cu']), CppExtension('b', [])]", True),
        ("[CUDAExtension(name, ['k.cu']) for name in names]", True),
    ],
)
def test_leaving_a_module_out_is_offered_only_if_another_is_left(port, modules, is_offered):
    files = {"setup.py": f"setup(ext_modules={modules})", "k.cu": "#include <cudnn.h>\ncudnnHandle_t h;"}
    [finding] = port(files).findings
    assert ("exclude_modules" in finding.remedy) == is_offered


def test_a_refused_statement_is_not_also_mended(port):
    ported = port('__global__ void k() { asm("barrier.cluster.arrive;"); }')
    assert [each.severity for each in ported.findings] == ["refused"]


def test_files_beside_a_project_go_by_their_real_names(tree, capsys):
    root = tree(
        {
            "bindings/torch/setup.py": "setup(ext_modules=[CUDAExtension('a', ['../../src/k.cu'])])",
            "src/k.cu": "#include <cudnn.h>\ncudnnHandle_t handle;",
            ".gitmodules": '[submodule "a"]\n\tpath = src\n[submodule "b"]\n\tpath = dependencies/fmt\n',
        }
    )
    subprocess.run(["git", "init", "-q", root], check=True)
    findings = judged(root / "bindings/torch", capsys)["findings"]
    assert [(each["file"], each["line"]) for each in findings] == [
        ("../../.gitmodules", 4),
        ("../../src/k.cu", 1),
    ]
    assert findings[0]["message"] == "The submodule ../../dependencies/fmt is empty."


@pytest.mark.parametrize("relative", [False, True])
def test_an_error_in_a_header_beside_the_project_has_its_place(tmp_path, relative):
    top = tmp_path / ".repository"
    way = "../.." if relative else top
    printed = f"In file included from {way}/src/a.cu:1:\n{way}/include/a.h:7:2: error: no\n"
    failure = read_failure(f"{way}/src/a.cu", printed, top / "bindings/torch")
    assert str(failure) == "../../include/a.h:7: error: no"


@pytest.mark.parametrize(
    "files",
    [
        {"k.cu": "#ifdef WITH_AMD\n#define cudaFree(p) release(p)\n#endif\nvoid f() { cudaFree(0); }"},
        {
            "amd.h": "#define cudaFree hipFree\n",
            "k.cu": '#ifdef WITH_AMD\n#include "amd.h"\n#endif\nvoid f() { cudaFree(0); }',
        },
    ],
)
def test_a_macro_that_the_build_may_never_see_does_not_stop_the_renaming(port, files):
    ported = port(files)
    assert ported.text.endswith("{ hipFree(0); }")
    assert "#define cudaFree" in "".join(ported.files.values())


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("#include <ATen/ATen.h>", "TORCH_CHECK_EQ"),
        ("#include <ATen/ATen.h>\n#define CHECK_EQ(a, b)", "CHECK_EQ"),
        ("#include <ATen/ATen.h>\n#include <glog/logging.h>", "CHECK_EQ"),
        ("", "CHECK_EQ"),
    ],
)
def test_a_check_that_torch_has_renamed_follows_it(port, header, name):
    ported = port({"a.h": header, "k.cu": '#include "a.h"\nvoid f() { CHECK_EQ(1, 1); }'})
    assert ported.text.endswith(f"{{ {name}(1, 1); }}")


def test_nvrtc_refuses_cleanly_and_the_other_path_works(tmp_path, default_sdk, toolbox):
    program = cuda_programs.build(
        tmp_path, WITH_FALLBACK, default_sdk, toolbox, archs=["gfx1100"], flags=["-lnvrtc"]
    )
    assert [(each.kind, each.line) for each in program.findings if each.severity == "look"] == [("JIT", 8)]
    assert program.run("gfx1100").stdout.endswith("cannot be compiled at run time.|fallback")


def test_checking_only_the_syntax_ports_headers_too(tree):
    root = tree({"k.cu": '#include "k.h"\n', "k.h": "#include <cuda_runtime.h>\ncudaError_t status;\n"})
    done = shell(root, "gfx1100", "nvcc -fsyntax-only k.cu", text=True)
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in root.iterdir()) == ["k.cu", "k.h"]
