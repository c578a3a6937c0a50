"""Each kernel through QuantizedLinear, against the dequantised weight on the CPU. The sdist has no tests."""

import pytest
import torch
from aqlm import QuantizedLinear

INPUTS, OUTPUTS = 512, 40


@pytest.mark.parametrize("rows", [2, 9], ids=["by vectors", "dequantised"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize(("books", "bits", "group"), [(1, 16, 8), (1, 16, 16), (2, 8, 8), (1, 8, 8)])
def test_forward(books, bits, group, dtype, rows):
    torch.manual_seed(0)
    codes = torch.randint(2**bits, (OUTPUTS, INPUTS // group, books))
    codebooks = torch.randint(-1, 2, (books, 2**bits, 1, group)).float()
    scales, bias = 2.0 ** torch.randint(-2, 2, (OUTPUTS, 1, 1, 1)), torch.randint(-3, 4, (OUTPUTS,))
    layer = QuantizedLinear(INPUTS, OUTPUTS, group, 1, books, bits, device="cuda", dtype=dtype)
    given = {"codes": codes.to(layer.codes.dtype), "codebooks": codebooks, "scales": scales, "bias": bias}
    layer.load_state_dict(given)
    inputs = torch.randint(-1, 2, (rows, INPUTS)).float()
    weight = sum(codebooks[book, codes[..., book], 0] for book in range(books)).flatten(1) * scales.view(
        -1, 1
    )
    expected = (inputs @ weight.T + bias).to(dtype)
    torch.testing.assert_close(layer(inputs.to("cuda", dtype)).cpu(), expected, rtol=0, atol=0)
