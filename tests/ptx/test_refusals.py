"""What is not translated stops the compile at the user's line, and only if it reaches a kernel."""

import re

import pytest
from ptx.running import shell

from rocm_env.port.ptx.prediction import refusal

HELPERS = """template <int N> __device__ void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(N));
}
__device__ void unused() { asm volatile("barrier.cluster.arrive;"); }
#define FROM(name) asm volatile("mov.u32 %0, %%" name ";" : "=r"(*out))
__device__ __noinline__ void carried(int* out) { asm volatile("addc.u32 %0, 0, 0;" : "=r"(*out)); }
"""
KERNELS = """#include "helpers.cuh"
__global__ void first(int* out) { wait<0>(); }
__global__ void second(int* out) { FROM("clusterid.x"); }
__global__ void third(int* out) { asm volatile("bra ELSEWHERE;"); }
"""


def test_the_compiler_names_each_statement_that_a_kernel_uses(tmp_path):
    (tmp_path / "helpers.cuh").write_text(HELPERS)
    (tmp_path / "k.cu").write_text(KERNELS)
    done = shell(tmp_path, "gfx942", "nvcc -c k.cu", text=True)
    errors = re.findall(r"/(\w+\.cuh?):(\d+):\d+: error: inline PTX: (.*)", done.stderr)
    assert done.returncode
    assert errors == [
        (
            "helpers.cuh",
            "2",
            "wgmma.wait_group.sync.aligned is not translated: it drives the warp groups of sm_90",
        ),
        ("k.cu", "3", "%clusterid.x is not translated: AMD GPUs have no thread block clusters"),
        ("k.cu", "4", "a branch to ELSEWHERE, which is outside its asm statement, is not translated"),
    ]
    assert re.search(r"k\.cu:2:\d+: note: called here", done.stderr)


def test_a_carry_from_another_function_is_refused(tmp_path):
    (tmp_path / "k.cu").write_text(HELPERS + "__global__ void k(int* out) { carried(out); }")
    assert (
        "k.cu:6:50: error: inline PTX: a carry" in shell(tmp_path, "gfx942", "nvcc -c k.cu", text=True).stderr
    )


def test_amds_own_assembly_is_left_alone(tmp_path):
    body = 'asm volatile("v_xad_u32 %0, %0, 5, 1" : "+v"(*out)); asm("not.b32 %0, %0;" : "+r"(*out));'
    (tmp_path / "k.cu").write_text(f"__global__ void k(int* out) {{ {body} }}")
    done = shell(tmp_path, "gfx942", "nvcc -c k.cu", text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("cp.async.bulk.shared::cluster.global [%0], [%1], 16;", "tensor memory accelerator"),
        ("tex.2d.v4.f32.f32 {%0,%1,%2,%3}, [%4, {%5,%6}];", "textures"),
        ("mov.u32 %0, %%smid;", "not numbered"),
        ("add.u32 %0, %1;", "with these operands"),
        ("add.u31 %0, %1, %2;", "add.u31 is not translated"),
        ("add.u32 %0, %1, %2", "expected ';'"),
        ("tcgen05.\0 %0;", "tcgen05 is not translated"),
        ("ld.global.v%2.u32 {%0}, [%1];", None),
        ("{ .reg .v2 .u32 v; ld.v2.u32 v, [%0]; }", None),
        ("add.\0 %0, %1, %2;", None),
    ],
)
def test_the_porter_predicts_from_the_text(text, reason):
    found = refusal(text)
    assert reason in found if reason else found is None
