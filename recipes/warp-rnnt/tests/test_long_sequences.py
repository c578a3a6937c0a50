"""The loss on lattices of more than one warp, against the plain recursion. Upstream checks only tiny ones."""

import pytest
import torch
from warp_rnnt import rnnt_loss

FRAMES, LABELS, TOKENS = [70, 33, 64], [5, 9, 2], 6


def reference(log_probs, labels):
    frames, rows, _ = log_probs.shape
    blank = log_probs[:, :, 0]
    waited = torch.cat([blank.new_zeros(1, rows), blank.cumsum(0)[:-1]])
    alpha = waited[:, 0]
    for row in range(1, rows):
        arrivals = alpha + log_probs[:, row - 1, labels[row - 1]]
        alpha = waited[:, row] + (arrivals - waited[:, row]).logcumsumexp(0)
    return -(alpha[frames - 1] + blank[frames - 1, rows - 1])


@pytest.mark.parametrize("layout", ["padded", "gather", "compact"])
def test_costs_and_gradients(layout):
    torch.manual_seed(0)
    log_probs = torch.randn(3, max(FRAMES), max(LABELS) + 1, TOKENS).log_softmax(-1)
    labels = torch.randint(1, TOKENS, (3, max(LABELS)), dtype=torch.int32)
    sizes = list(enumerate(zip(FRAMES, LABELS, strict=True)))
    exact = log_probs.double().requires_grad_()
    expected = torch.stack([reference(exact[i, :t, : u + 1], labels[i]) for i, (t, u) in sizes])
    expected.sum().backward()

    given = on_gpu = log_probs.cuda().requires_grad_()
    if layout == "compact":
        given = torch.cat([on_gpu[i, :t, : u + 1].flatten(0, 1) for i, (t, u) in sizes])
        labels = torch.cat([labels[i, :u] for i, (_, u) in sizes])
    lengths = [torch.tensor(each, dtype=torch.int32, device="cuda") for each in (FRAMES, LABELS)]
    costs = rnnt_loss(given, labels.cuda(), *lengths, gather=layout == "gather", compact=layout == "compact")
    costs.sum().backward()

    torch.testing.assert_close(costs.cpu(), expected.float(), rtol=1e-4, atol=1e-3)
    torch.testing.assert_close(on_gpu.grad.cpu(), exact.grad.float(), rtol=1e-3, atol=1e-3)
