import pytest

import torch  # isort: skip
from bmtrain.loss import _function as loss
from bmtrain.optim import _function as optim

pytestmark = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)


def close(actual, expected):
    torch.testing.assert_close(actual.cpu().float(), expected.float(), atol=1e-2, rtol=2e-2)


@pytest.mark.parametrize("bad", [1.0, torch.inf, torch.nan])
@pytest.mark.parametrize("at", [0, 33, 4999])
def test_has_inf_nan(dtype, bad, at):
    values, found = torch.ones(5000, dtype=dtype), torch.zeros(1, dtype=torch.uint8, device="cuda")
    values[at] = bad
    loss.has_inf_nan(values.cuda(), found)
    assert found.item() == (bad != 1.0)


def test_cross_entropy(dtype):
    torch.manual_seed(0)
    logits, target = (3 * torch.randn(4, 1500)).to(dtype), torch.tensor([0, 40, -100, 1499])
    reference = logits.float().requires_grad_()
    expected = torch.nn.functional.cross_entropy(reference, target, reduction="none")
    expected.sum().backward()
    softmax, output = torch.empty_like(logits).cuda(), torch.empty(4, device="cuda")
    loss.cross_entropy_forward(4, 1500, logits.cuda(), target.int().cuda(), softmax, output, -100)
    close(output, expected.detach())
    weights = (target >= 0).float()  # upstream's backward pass does not skip an ignored row
    loss.cross_entropy_backward_inplace(4, 1500, weights.cuda(), target.int().cuda(), softmax, -100)
    close(softmax, reference.grad)


def test_fused_softmax(dtype):
    torch.manual_seed(0)
    logits = (3 * torch.randn(4, 1500)).to(dtype)
    on_gpu, largest = logits.cuda(), logits.float().amax(1)
    sums = loss.fused_sumexp(on_gpu, largest.cuda())
    close(sums, (logits.float() - largest[:, None]).exp().sum(1))
    loss.fused_softmax_inplace(on_gpu, largest.cuda(), sums)
    close(on_gpu, logits.float().softmax(1))


def test_adam(dtype):
    torch.manual_seed(0)
    expected, gradient = torch.randn(3000, requires_grad=True), (1 + torch.rand(3000)).to(dtype)
    master = expected.detach().cuda()
    rounded, second = master.to(dtype), torch.zeros_like(master)
    first = torch.zeros_like(rounded if dtype == torch.float16 else master)
    step = optim.adam_fp16 if dtype == torch.float16 else optim.adam_bf16
    step(master, rounded, gradient.cuda(), first, second, 0.9, 0.999, 1e-8, 0.5, 1.0, 0.0, 1)
    expected.grad = gradient.float()
    torch.optim.Adam([expected], lr=0.5).step()
    close(master, expected.detach())
    close(rounded, expected.detach())
