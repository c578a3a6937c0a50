"""cuda_fp16.h"""

from sweep.model import Sweep
from sweep.tables._calls import layout
from sweep.tables._sixteen_bits import cases

SWEEP = Sweep(
    "`half` and `half2`",
    [
        *cases("half", "FP16"),
        *map(layout, ("half", "nv_half", "__nv_half", "__nv_half_raw", "__nv_half2_raw")),
    ],
    "#include <cuda_fp16.h>",
    program="numbers",
)
