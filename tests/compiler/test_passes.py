"""What is shared between cells, and what must not be."""

import gzip
import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from rocm_env.binary.offload_bundle import write_bundle
from rocm_env.compiler.failures import recorded_failures
from rocm_env.compiler.setup import prepare_bytecode
from rocm_env.core.cache import cache_root

KERNEL = """#include <torch/extension.h>
#include "step.h"
__global__ void add(int* x) { x[threadIdx.x] += STEP * scale(); assert(x); }
void launch(int* x) { add<<<1, 64>>>(x); }
"""
DEVICE, HOST = "--offload-device-only", "--offload-host-only"


def project(wrapper, step="1"):
    wrapper.write("kernel.cu", KERNEL)
    wrapper.write("step.h", f"#define STEP {step}\n")
    return wrapper


@pytest.mark.parametrize("level", ["-O3", "-O2"])
def test_speed_and_folder_do_not_change_a_byte(make_wrapper, level):
    quick = project(make_wrapper("one"))
    plain = project(make_wrapper("another folder", precompile=False, ccache="", allocator=""))
    assert quick.gpu_object(level) == plain.gpu_object(level)
    assert quick.passes(DEVICE, "-include-pch") and not plain.passes("-include-pch")


def test_files_beside_the_project_bring_no_path_of_the_build(make_wrapper):
    objects = []
    for cell in ("one", "two"):
        wrapper = make_wrapper(f"{cell}/.repository")
        top = wrapper.root.parent
        wrapper.write("../src/kernel.cu", KERNEL + "const char* source = __FILE__;\n")
        wrapper.write("../include/step.h", "#define STEP 1\nconst char* header = __FILE__;\n")
        wrapper.run("nvcc", "-c", f"{top}/src/kernel.cu", f"-I{top}/include", "-o", "kernel.o")
        objects.append((wrapper.root / "kernel.o").read_bytes())
    assert b"../include/step.h" in objects[0] and b".repository" not in objects[0]
    assert objects[0] == objects[1]


def test_a_loop_of_unknown_length_is_unrolled_only_if_it_asks(wrapper):
    def kernel(name, pragma, sign):
        loop = f"{pragma}\nfor (int i = 0; i < n; ++i) r = r {sign} x[i];"
        return f"__global__ void {name}(float* x, int n) {{ float r = 1;\n{loop} *x = r; }}\n"

    wrapper.write("kernel.cu", kernel("sum", "", "+") + kernel("product", "#pragma unroll 4", "*"))
    wrapper.gpu_object("-O3")
    (ir,) = (gzip.decompress(path.read_bytes()) for path in Path(wrapper.session.ir_folder).iterdir())
    assert ir.count(b" = fadd ") == 1 and ir.count(b" = fmul ") >= 4


def test_code_is_not_tied_to_the_builders_cpu(wrapper):
    wrapper.write(
        "value.cpp", '#ifdef __AES__\n#error\n#endif\nextern "C" int value() { return __AVX2__; }\n'
    )
    assert wrapper.value("-march=native", "-mtune=native") == 1


def test_a_flag_for_gccs_optimiser_gives_no_warning(wrapper):
    wrapper.write("value.cpp", "int value() { return 1; }\n")
    assert wrapper.run("c++", "-Wall", "-fno-merge-constants", "-c", "value.cpp").stderr == ""


def test_a_standard_applies_to_the_files_of_its_language(wrapper):
    wrapper.write("part.c", "int part(void) { return __STDC_VERSION__ > 0; }\n")
    wrapper.write("whole.cpp", "static_assert(__cplusplus == 202002);\n")
    wrapper.run("nvcc", "-std=c++20", "-c", "part.c", "whole.cpp")
    assert (wrapper.root / "part.o").exists() and (wrapper.root / "whole.o").exists()


def test_a_macro_on_the_command_line_may_name_cudas_type(wrapper):
    wrapper.write(
        "value.cpp", '#include <hipblas/hipblas.h>\nextern "C" int value() { return sizeof(TYPE); }\n'
    )
    assert wrapper.value("-D__HIP_PLATFORM_AMD__", "-DTYPE=__nv_bfloat162") == 4


def test_one_more_target_needs_no_host_pass(make_wrapper):
    project(make_wrapper("a")).gpu_object()
    other = project(make_wrapper("b", archs=["gfx942", "gfx1100"]))
    content = other.gpu_object()
    assert len(other.passes()) == len(other.passes(DEVICE, "gfx1100")) == 1
    assert b"amdhsa--gfx942" in content and b"amdhsa--gfx1100" in content


def test_one_more_python_needs_no_device_pass(make_wrapper, template):
    first = project(make_wrapper("a"))
    other = project(make_wrapper("b", python_headers=template.device_python_headers))
    for wrapper, objects in ((first, "build/temp-311/csrc"), (other, "build/temp-312/csrc")):
        wrapper.write(f"{objects}/cpu/other.o", "")
        wrapper.gpu_object(f"-I{objects}")
    assert other.passes(HOST) and not other.passes(DEVICE)


def test_a_kernel_that_depends_on_python_gets_its_own(make_wrapper):
    by_version = project(make_wrapper("a"), step="PY_MINOR_VERSION").gpu_object()
    assert by_version == project(make_wrapper("b"), step="11").gpu_object()


def test_an_edit_of_the_same_size_and_time_is_seen_by_the_device_pass(wrapper):
    before = project(wrapper, step="1").gpu_object()
    assert wrapper.gpu_object() == before and not wrapper.passes()
    assert project(wrapper, step="2").gpu_object() != before
    assert wrapper.passes(DEVICE)


def test_a_damaged_cache_entry_is_compiled_again(wrapper):
    wrapper.write("value.cpp", 'extern "C" int value() { return 31; }\n')
    wrapper.value()
    for folder, _, names in os.walk(f"{wrapper.session.cache}/ccache"):
        for path in (f"{folder}/{name}" for name in names if len(name) > 20):
            os.truncate(path, os.path.getsize(path) // 2)
    assert wrapper.value() == 31 and wrapper.passes()


def test_ir_is_filed_under_the_code_object_that_ships(wrapper):
    content = project(wrapper).gpu_object()
    (ir,) = wrapper.session.ir_folder.iterdir()
    code_hash, ir_hash = ir.name.removesuffix(".ll.gz").split("-")
    bundle = content[content.index(b"__CLANG_OFFLOAD_BUNDLE__") :]
    at = bundle.index(b"hipv4-") - 24
    start, size = (int.from_bytes(bundle[at + shift : at + shift + 8], "little") for shift in (0, 8))
    assert hashlib.sha256(bundle[start : start + size]).hexdigest() == code_hash
    assert hashlib.sha256(ir.read_bytes()).hexdigest() == ir_hash


def test_bundles_are_what_clang_writes(default_sdk, tmp_path):
    objects = {"gfx1100": b"first" * 1000, "gfx942": b"second"}
    for arch, code in objects.items():
        (tmp_path / arch).write_bytes(code)
    targets = ",".join(
        ["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{arch}" for arch in objects)]
    )
    command = [default_sdk.clang.with_name("clang-offload-bundler"), "-type=o", "-bundle-align=4096"]
    command += [
        f"-targets={targets}",
        "-input=/dev/null",
        *(f"-input={arch}" for arch in objects),
        "-output=out",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert write_bundle(objects) == (tmp_path / "out").read_bytes()


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('#include "sub/broken.h"\n', ("sub/broken.h", 2)),
        ("#include <vector>\n\nstd::vector<void> inside_a_library;\n", ("value.cpp", 3)),
        (
            "#define TWICE 1\n\n#include <bits/byteswap.h>\n#define TWICE 2\n",
            ("value.cpp", 3),
        ),
    ],
)
def test_the_first_error_is_placed_in_the_project(wrapper, text, place):
    wrapper.write("sub/broken.h", "\nint x = missing;\n")
    wrapper.write("value.cpp", text)
    assert wrapper.run("c++", "-c", str(wrapper.root / "value.cpp"), check=False).returncode
    (failure,) = recorded_failures(wrapper.session)
    assert (failure.file, failure.line) == place


def test_no_rpath_into_the_sdk_survives(wrapper, default_sdk):
    wrapper.write("value.cpp", "int value() { return 1; }\n")
    paths = [f"-Wl,-rpath,{default_sdk.root}/lib:$ORIGIN/kept", "-Wl,-rpath", f"-Wl,{default_sdk.root}/lib"]
    wrapper.run("c++", "-shared", "-fPIC", "value.cpp", *paths, "-o", "a.so")
    content = (wrapper.root / "a.so").read_bytes()
    assert b"$ORIGIN/kept" in content and b"rocm-env-sdk" not in content


def test_machines_share_passes_through_redis_and_survive_its_end(
    make_wrapper, template, tmp_path, reserve_port
):
    port = reserve_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    env = {**os.environ, "CCACHE_REMOTE_STORAGE": f"redis://127.0.0.1:{port}"}

    def compiles_on(machine):
        cache = tmp_path / f"cache-{machine}"
        cache.mkdir()
        (cache / "store").symlink_to(f"{template.cache}/store")
        moved = json.loads(json.dumps(vars(template)).replace(template.cache, str(cache)))
        fields = ("cache", "compile_flags", "builtin_folders", "header_folders", "python_headers")
        wrapper = make_wrapper(machine, **{name: moved[name] for name in fields})
        wrapper.write("value.cpp", "#include <vector>\nint value() { return 1; }\n")
        wrapper.run("c++", "-c", "value.cpp", env=env)
        assert (wrapper.root / "value.o").stat().st_size
        return len(wrapper.passes())

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as redis:
        try:
            assert any("Ready to accept" in line for line in redis.stdout)
            assert [compiles_on("first"), compiles_on("second")] == [1, 0]
        finally:
            redis.kill()
    assert compiles_on("third") == 1


def test_torchs_headers_hold_no_path_of_the_build_that_made_them(toolbox):
    """Such a path would give each rebuild of them another digest, and so empty every cache."""
    found = subprocess.run(
        ["grep", "-rlF", str(cache_root()), toolbox / "lib/rocm-env-torch"], capture_output=True
    )
    assert (found.returncode, found.stdout) == (1, b"")


def test_nvccs_language_option_holds_for_the_files_before_it(wrapper):
    wrapper.write("kernel.cu.cc", "__global__ void k(int* x) { *x = threadIdx.x; }")
    wrapper.run("nvcc", "-c", "kernel.cu.cc", "-x", "cu", "-o", "kernel.o")
    assert b"amdhsa--gfx942" in (wrapper.root / "kernel.o").read_bytes()


@pytest.mark.parametrize(("folder", "expected"), [(".", 1), ("outer/inner/", 3), ("outer/inner/..", 2)])
def test_an_include_folder_however_it_is_spelled(wrapper, folder, expected):
    for value, place in enumerate((".", "outer", "outer/inner"), 1):
        wrapper.write(f"{place}/config.h", f"#define VALUE {value}\n")
    wrapper.write("value.cpp", '#include <config.h>\nextern "C" int value() { return VALUE; }\n')
    assert wrapper.value(f"-I{folder}") == expected


def test_the_padding_of_an_rpath_survives_for_cmake_to_rewrite(wrapper):
    wrapper.write("value.c", "int value(void) { return 1; }\n")
    wrapper.run("cc", "-fPIC", "-shared", "-Wl,-rpath,/build/lib:::", "value.c", "-o", "value.so")
    assert b"/build/lib:::" in (wrapper.root / "value.so").read_bytes()


def test_the_front_compiles_its_own_code_once_and_keeps_it_to_itself(wrapper):
    def bytecode():
        return {path: path.stat().st_mtime_ns for path in Path(wrapper.session.folder).rglob("passes.*.pyc")}

    wrapper.write("value.cpp", 'extern "C" int value() { return OWN; }\n')
    prepare_bytecode(wrapper.session)
    first = bytecode()
    assert wrapper.value("-DOWN=1") == 1
    assert wrapper.value("-DOWN=2") == 2
    assert len(first) == 1 and bytecode() == first
