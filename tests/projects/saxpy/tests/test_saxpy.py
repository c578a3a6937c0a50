import torch
from saxpy import saxpy


def test_agrees_with_torch():
    x, y = torch.arange(1000.0, device="cuda"), torch.ones(1000, device="cuda")
    assert torch.equal(saxpy(2.0, x, y), 2 * x + y)
