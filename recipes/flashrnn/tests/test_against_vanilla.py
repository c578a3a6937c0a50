import pytest
import torch
from flashrnn import flashrnn

BATCH, STEPS, GATES, HEADS, WIDTH = 16, 3, 4, 2, 32


def states_and_gradients(backend, device, dtype):
    torch.manual_seed(0)
    drawn = (
        torch.randn(BATCH, STEPS, GATES, HEADS, WIDTH),
        torch.randn(GATES, HEADS, WIDTH, WIDTH) / 4,
        torch.randn(GATES, HEADS, WIDTH),
    )
    given = [each.bfloat16().to(device, getattr(torch, dtype)).requires_grad_() for each in drawn]
    states, _ = flashrnn(*given, backend=backend, dtype=dtype)
    states[0].square().sum().backward()
    return [each.detach().float().cpu() for each in (states, *(each.grad for each in given))]


@pytest.mark.parametrize("backend", ["cuda", "cuda_fused"])
def test_lstm(backend):
    expected = states_and_gradients("vanilla", "cpu", "float32")
    for ours, right in zip(states_and_gradients(backend, "cuda", "bfloat16"), expected, strict=True):
        torch.testing.assert_close(ours, right, rtol=0, atol=0.03 * right.abs().max().item())
