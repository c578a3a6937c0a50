"""SpMM on rows and widths that cross warp boundaries. Upstream's test has 8 columns and 2 features.

Upstream's ROCm branch shuffles without a width, so on 64 lanes odd rows read their neighbours.
"""

import pytest
import torch
from torch_sparse import SparseTensor, matmul

ROW_LENGTHS = [70, 3, 0, 40, 33, 1, 65, 32, 0, 64, 31]


def reference(mask, values, dense, reduce):
    products = values[:, :, None] * dense[..., None, :, :]
    present = mask[:, :, None]
    if reduce in ("sum", "mean"):
        total = (products * present).sum(-2)
        return total if reduce == "sum" else total / present.sum(-2).clamp(min=1)
    sign = 1 if reduce == "max" else -1
    best = (sign * products).masked_fill(~present, -torch.inf).max(-2).values
    return torch.where(present.any(-2), sign * best, 0)


@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("features", [1, 33, 70])
@pytest.mark.parametrize("has_values", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_forward_and_backward(reduce, features, has_values, dtype):
    torch.manual_seed(0)
    mask = torch.stack([torch.randperm(70) < length for length in ROW_LENGTHS])
    values = (torch.randn if has_values else torch.ones)(mask.shape, dtype=dtype).requires_grad_()
    dense = torch.randn(2, 70, features, dtype=dtype, requires_grad=True)
    weights = torch.randn(2, len(ROW_LENGTHS), features, dtype=dtype)
    expected = reference(mask, values, dense, reduce)
    expected.backward(weights)

    row, column = mask.nonzero().T.contiguous().cuda()
    gpu_values = values.detach()[mask].cuda().requires_grad_() if has_values else None
    gpu_dense = dense.detach().cuda().requires_grad_()
    result = matmul(
        SparseTensor(row, col=column, value=gpu_values, sparse_sizes=mask.shape), gpu_dense, reduce
    )
    result.backward(weights.cuda())

    torch.testing.assert_close(result.cpu(), expected)
    torch.testing.assert_close(gpu_dense.grad.cpu(), dense.grad)
    if has_values:
        torch.testing.assert_close(gpu_values.grad.cpu(), values.grad[mask], rtol=1e-5, atol=1e-4)
