import pytest

from rocm_env.audit import audit_file
from rocm_env.audit.elf import Elf
from rocm_env.audit.registration import registered_kernels

OTHER_FILE = "__global__ void other(int* p) { *p = 4; }"
HOST_ONLY_KERNEL = """
__global__ void sound(int* p) { *p = 1; }
#if CONDITION
static __global__ void lost(int* p) { *p = 2; }
void launch(int* p) { lost<<<1, 1>>>(p); }
#endif
"""


def kinds(path, **options):
    return [problem.kind for problem in audit_file(path, **options).problems]


def test_sound_library_passes(make):
    verdict = audit_file(make.link(make.gpu_object(archs=["gfx942", "gfx1100"])), archs=["gfx1100", "gfx942"])
    assert verdict.problems == ()
    assert (verdict.archs, verdict.binaries[0].kernels) == (["gfx1100", "gfx942"], 3)


def test_library_without_kernels_fails(make):
    assert kinds(make.link(make.host_object())) == ["no-device-code"]
    assert kinds(make.link(make.gpu_object("__device__ int only_a_variable;"))) == ["no-device-code"]


def test_missing_and_extra_target(make, kernels):
    problems = audit_file(make.link(kernels), archs=["gfx1100"]).problems
    assert [problem.kind for problem in problems] == ["missing-target", "extra-target"]
    assert "gfx1100" in problems[0].message and "gfx942" in problems[1].message


@pytest.mark.parametrize("archs", [None, ["gfx942", "gfx1100"]])
def test_one_source_file_lacks_a_target(make, kernels, archs):
    library = make.link(kernels, make.gpu_object(OTHER_FILE, ["gfx942", "gfx1100"]))
    assert kinds(library, archs=archs) == ["missing-target", "kernel-without-code"]


@pytest.mark.parametrize(
    ("built", "asked", "passes"),
    [
        ("gfx11-generic", "gfx11-generic", True),
        ("gfx11-generic", "gfx1151", True),
        ("gfx1100", "gfx11-generic", False),
        ("gfx9-generic", "gfx90a", False),
        ("gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-", True),
        ("gfx90a:xnack-", "gfx90a", True),
        ("gfx90a:xnack-", "gfx90a:xnack+", False),
    ],
)
def test_generic_targets_and_features(make, built, asked, passes):
    assert audit_file(make.link(make.gpu_object(archs=[built])), archs=[asked]).passed == passes


def test_label_that_the_code_belies(make):
    library = make.link(make.gpu_object(archs=["gfx950"]))
    library.write_bytes(library.read_bytes().replace(b"amdhsa--gfx950", b"amdhsa--gfx942", 1))
    assert kinds(library, archs=["gfx942"]) == ["mislabelled-target"]


@pytest.mark.parametrize(
    ("compile_flags", "link_flags"),
    [
        ([], []),
        (["-O0"], []),
        (["-Oz", "-fvisibility=hidden"], ["-Wl,-z,now"]),
        (["-fno-plt"], []),
        (["-Xarch_host", "-fcf-protection"], ["-Wl,-z,force-ibt"]),
        (["--offload-new-driver", "-fno-offload-lto"], []),
    ],
)
def test_registered_kernels_are_read_from_stripped_libraries(make, compile_flags, link_flags):
    library = make.link(make.gpu_object(flags=compile_flags), "-s", *link_flags)
    assert registered_kernels(Elf(library.read_bytes())) == {"_Z4fillIfEvPT_", "_ZL8internalPi", "plain"}


@pytest.mark.parametrize(
    ("condition", "lacking"),
    [("!defined(__HIP_DEVICE_COMPILE__)", ["gfx1100", "gfx942"]), ("!defined(__gfx1100__)", ["gfx1100"])],
)
def test_kernel_that_only_the_host_pass_sees(make, condition, lacking):
    gpu_object = make.gpu_object(HOST_ONLY_KERNEL.replace("CONDITION", condition), ["gfx942", "gfx1100"])
    problems = audit_file(make.link(gpu_object, "-s")).problems
    assert [(problem.kind, problem.message) for problem in problems] == [
        ("kernel-without-code", f"registers kernels that have no code for {arch}: _ZL4lostPi")
        for arch in lacking
    ]


def test_host_object_linked_without_its_bundle(make, kernels):
    host_only = make.gpu_object(OTHER_FILE, flags=["--offload-host-only"])
    assert kinds(make.link(kernels, host_only, "-s")) == ["kernel-without-code", "missing-bundle"]


@pytest.mark.parametrize("version", [2, 3])
def test_bundles_that_clang_compressed(make, kernels, version):
    flags = ["--offload-compress"]
    compressed = make.gpu_object(OTHER_FILE, flags=flags, COMPRESSED_BUNDLE_FORMAT_VERSION=str(version))
    library = make.link(compressed, kernels)
    assert b"CCOB" + bytes([version, 0]) in library.read_bytes()
    verdict = audit_file(library, archs=["gfx942"])
    assert (verdict.problems, verdict.binaries[0].kernels) == ((), 4)


def test_build_path_inside_compressed_device_code(make):
    text = "#ifdef __HIP_DEVICE_COMPILE__\n#define AT __FILE__\n#else\n#define AT 0\n#endif\n"
    text += "__global__ void where(const char** p) { *p = AT; }"
    library = make.link(make.gpu_object(text, flags=["--offload-compress"]))
    assert kinds(library) == []
    assert kinds(library, forbidden_paths=[str(make.folder)]) == ["build-path"]


def test_code_object_in_a_file_of_its_own(make):
    loose = make.gpu_object(flags=["--offload-device-only", "--no-gpu-bundle-output"])
    wheel = make.wheel({"ops/kernels.hsaco": loose})
    assert kinds(wheel, archs=["gfx942"]) == []
    assert kinds(wheel, archs=["gfx950"]) == ["extra-target", "missing-target"]
