import pytest
import torch
from qtorch import BlockFloatingPoint, FixedPoint, FloatingPoint
from qtorch.quant import quantizer

NUMBERS = [
    FixedPoint(wl=7, fl=5),
    FloatingPoint(exp=4, man=3),
    BlockFloatingPoint(wl=6),
    BlockFloatingPoint(wl=6, dim=0),
]


@pytest.mark.parametrize("number", NUMBERS, ids=repr)
def test_nearest_rounding_is_that_of_the_cpu(number):
    torch.manual_seed(0)
    values, quantise = torch.randn(3, 1500), quantizer(forward_number=number, forward_rounding="nearest")
    assert torch.equal(quantise(values.cuda()).cpu(), quantise(values))


@pytest.mark.parametrize("number", NUMBERS, ids=repr)
def test_stochastic_rounding_is_unbiased(number):
    torch.manual_seed(0)
    values = torch.linspace(-0.9, 0.9, 20)
    rounded = quantizer(forward_number=number)(values.repeat(4000, 1).cuda()).cpu()
    assert len(rounded[:, 1].unique()) == 2
    torch.testing.assert_close(rounded.mean(0), values, atol=3e-3, rtol=0)


def test_clamped_values_get_no_gradient():
    values = torch.tensor([0.25, 5.0, -5.0], device="cuda", requires_grad=True)
    quantise = quantizer(NUMBERS[0], NUMBERS[0], backward_rounding="nearest", clamping_grad_zero=True)
    quantise(values).sum().backward()
    assert values.grad.tolist() == [1, 0, 0]
