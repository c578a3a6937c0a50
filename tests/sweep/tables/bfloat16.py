"""cuda_bf16.h"""

from sweep.model import Case, Sweep
from sweep.tables._calls import layout
from sweep.tables._sixteen_bits import cases

SWEEP = Sweep(
    "`bfloat16` and `bfloat162`",
    [
        *cases("bfloat16", "BF16"),
        layout("nv_bfloat16"),
        Case("nv_bfloat162", "sizeof(nv_bfloat162) + sizeof(nv_half2) + sizeof(__nv_half2) + sizeof(half2)"),
        Case("__nv_bfloat16", "__nv_bfloat16(a)", ("half",)),
        Case("__half", "__half(a)", ("bfloat16",)),
        # The product is a tie, which a second rounding would not let the tiny addend break.
        Case(
            "__hfma",
            "__hfma(__nv_bfloat16(a), __nv_bfloat16(1.5f), __nv_bfloat16(b * 1e-12f))",
            ("0..255", "-40..40"),
        ),
    ],
    "#include <cuda_bf16.h>\n#include <cuda_fp16.h>",
    program="numbers",
)
