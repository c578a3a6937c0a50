import pytest


@pytest.mark.parametrize(
    ("parameter", "stays"),
    [
        ("const float* __restrict__ x", True),
        ("float* const __restrict__ x", True),
        ("float& __restrict__ x", True),
        ("const float __restrict__* x", False),
        ("Map const __restrict__ map", False),
        ("Map<int> __restrict__ map", False),
    ],
)
def test_restrict_stays_only_on_a_pointer(port, parameter, stays):
    text = f"#define RESTRICT __restrict__\n__global__ void k({parameter}) {{}}\n"
    assert port({"k.cu": text}).files["k.cu"].count("__restrict__") == 1 + stays
