"""Keeps a kernel's matrices in the matrix unit's own layout, from ldmatrix to the last mma.

An mma that is translated by itself moves its operands and results between lanes, which costs several times
as much as the product. Where a whole wave provably runs together, those moves leave the loop.
"""

from __future__ import annotations

from rocm_env.compiler.ir_text import either_body, split_allocas
from rocm_env.compiler.ptx.helpers import Helpers
from rocm_env.compiler.ptx.matrix_units import MatrixUnit
from rocm_env.compiler.ptx.tiles.body import Body
from rocm_env.compiler.ptx.tiles.layouts import Layouts
from rocm_env.compiler.ptx.tiles.products import paired_products


def with_resident_tiles(kernel: str, unit: MatrixUnit, helpers: Helpers, *, has_whole_waves: bool) -> str:
    """`kernel` is a body with names. What cannot be improved is left as PTX."""
    allocas, code = split_allocas(kernel)
    body = Body(code)
    if not (pairs := paired_products(body, unit)):
        return kernel
    Layouts(body, unit, helpers).multiply(pairs)
    if unit.wave_size == 32:
        label, _, rest = body.text().partition("\n")
        return f"{label}\n{allocas}{rest}"
    # A tile spans the wave, so a block whose last wave has only one warp runs the kernel as it was.
    test = f"%paired = {helpers.call('zeroext i1', [], 'return block_fills_its_waves();')}"
    # That body takes more registers. Where only another file's launch could need it, a trap takes its place.
    odd = "odd:\n  call void @llvm.trap()\n  unreachable\n" if has_whole_waves else code
    return either_body(allocas, [test], body.text(), odd, "paired")
