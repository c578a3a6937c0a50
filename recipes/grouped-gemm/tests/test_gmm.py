"""Ragged groups, one of them empty, in all three orientations. Small whole numbers keep every sum exact."""

import pytest
import torch
from grouped_gemm import ops

SIZES, DEPTH, WIDTH = [5, 0, 131], 72, 40


@pytest.mark.parametrize("sizes_on", ["cpu", "cuda"])
@pytest.mark.parametrize("trans_b", [False, True])
def test_product_and_gradients(trans_b, sizes_on):
    torch.manual_seed(0)
    shapes = (sum(SIZES), DEPTH), (3, WIDTH, DEPTH) if trans_b else (3, DEPTH, WIDTH), (sum(SIZES), WIDTH)
    a, b, gradient = (torch.randint(-1, 2, shape).float().requires_grad_() for shape in shapes)
    expected = torch.cat([x @ (y.T if trans_b else y) for x, y in zip(a.split(SIZES), b, strict=True)])
    expected.backward(gradient)

    x, y = (each.detach().to("cuda", torch.bfloat16).requires_grad_() for each in (a, b))
    product = ops.gmm(x, y, torch.tensor(SIZES, device=sizes_on), trans_b)
    product.backward(gradient.detach().to(product))
    for ours, theirs in ((product, expected), (x.grad, a.grad), (y.grad, b.grad)):
        torch.testing.assert_close(ours.cpu().float(), theirs, rtol=0, atol=0)
