"""The GPU's sums and gradients against a product with the matrix of discounts."""

import pytest
import torch
from torch_discounted_cumsum import discounted_cumsum_left, discounted_cumsum_right


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("length", [1, 2, 31, 64, 65, 1025])
@pytest.mark.parametrize("one_gamma", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_values_and_gradients(side, length, one_gamma, dtype):
    torch.manual_seed(0)
    values, weights = torch.randn(2, 3, length, dtype=dtype)
    gamma = torch.tensor([0.9] if one_gamma else [0.9, 0.5, 0.75], dtype=dtype)

    def by_definition(values, gamma):
        steps = (torch.arange(length)[:, None] - torch.arange(length)) * (1 if side == "left" else -1)
        discounts = gamma[:, None, None] ** steps.clamp(min=0) * (steps >= 0)
        return (discounts @ values[:, :, None])[:, :, 0]

    def run(function, device):
        inputs = [each.to(device, copy=True).requires_grad_() for each in (values, gamma)]
        result = function(*inputs)
        result.backward(weights.to(device))
        return [result.cpu(), *(each.grad.cpu() for each in inputs)]

    function = discounted_cumsum_left if side == "left" else discounted_cumsum_right
    torch.testing.assert_close(run(function, "cuda"), run(by_definition, "cpu"), rtol=1e-3, atol=1e-3)
