import shlex

import pytest

from rocm_env.compiler.nvcc_flags import translate


@pytest.mark.parametrize(
    ("nvcc", "clang"),
    [
        ("-gencode arch=compute_80,code=sm_80 -gencode=arch=a,code=b --generate-code=x -arch sm_70 -O3",
         "-O3"),
        ("--offload-arch=native --amdgpu-target=gfx906 -fno-gpu-rdc", "-fno-gpu-rdc"),
        ("-ccbin /usr/bin/gcc --threads 4 -t 0 -t8 -Xptxas -v --ptxas-options=-v a.o", "a.o"),
        ("--expt-relaxed-constexpr --extended-lambda -lineinfo -diag-suppress 177,20012 -G", ""),
        ("-Xcompiler -Wall,-DN=7 -Xcompiler=-fPIC --compiler-options \"'-g'\"", "-Wall -DN=7 -fPIC -g"),
        ("-Xcompiler '-pipe -Wl,-z,now'", "-pipe -Wl,-z,now"),
        ("-Xcompiler -ffast-math", "-Xarch_host -ffast-math"),
        ("--use_fast_math", "-fgpu-flush-denormals-to-zero -fgpu-approx-transcendentals"),
        ("--fmad=false -ftz false -rdc=true", "-ffp-contract=off -fgpu-rdc"),
        ("-std=c++14 --std c++17 -std=gnu++1z -std=c++23 -std=c11",
         "-std=c++20 -std=c++20 -std=gnu++20 -std=c++23 -std=c11"),
        ("-lcusparse -l cublas -lcudart_static -lcudadevrt -lm", "-lhipsparse -lhipblas -lamdhip64 -lm"),
        ("-U__CUDA_NO_HALF_OPERATORS__ -D__HIP_NO_HALF_OPERATORS__=1 -DUSE_CUDA",
         "-U__HIP_NO_HALF_OPERATORS__ -DUSE_CUDA"),
        ("-Werror all-warnings -Werror a.o -Werror=return-type", "a.o"),
        ("-x cu -isystem=/a --define-macro N=1 -o -G", "-x hip -isystem /a -DN=1 -o -G"),
        ("-I 'a b' -D 'S=\"x y\"' -Xlinker -t", "-I 'a b' '-DS=\"x y\"' -Xlinker -t"),
    ],
)  # fmt: skip
def test_translation(nvcc, clang):
    assert translate(shlex.split(nvcc))[0] == shlex.split(clang)


def test_each_change_is_logged_and_nothing_else():
    assert translate(["-O2", "--threads", "2", "-lcublas"])[1] == [
        "dropped --threads 2",
        "-lcublas became -lhipblas",
    ]


def test_a_compile_does_not_optimise_on_what_nvcc_forgives():
    assert "-fno-strict-aliasing" in translate(["-c", "a.cu"])[0]
