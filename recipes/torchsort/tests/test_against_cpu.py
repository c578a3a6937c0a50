"""The GPU's results and gradients against the project's CPU code."""

import pytest
import torch
from torchsort import soft_rank, soft_sort


@pytest.mark.parametrize("function", [soft_rank, soft_sort])
@pytest.mark.parametrize("regularization", ["l2", "kl"])
@pytest.mark.parametrize("strength", [0.1, 1.0, 10.0])
@pytest.mark.parametrize("shape", [(1, 1), (8, 10), (130, 37)])
def test_values_and_gradients(function, regularization, strength, shape):
    torch.manual_seed(0)
    values, weights = torch.randn(2, *shape, dtype=torch.float64)

    def run(device):
        given = values.to(device, copy=True).requires_grad_()
        result = function(given, regularization=regularization, regularization_strength=strength)
        result.backward(weights.to(device))
        return result.cpu(), given.grad.cpu()

    torch.testing.assert_close(run("cuda"), run("cpu"))
