import pytest
import torch
from accelerated_scan.warp import scan

TOLERANCES = {torch.float32: 1e-5, torch.float16: 2e-2, torch.bfloat16: 1e-1}


def recurrence(gates, tokens):
    states = [tokens[..., 0]]
    for gate, token in zip(gates.unbind(-1)[1:], tokens.unbind(-1)[1:], strict=True):
        states.append(gate * states[-1] + token)
    return torch.stack(states, -1)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("length", [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192])
def test_states_and_gradients(length, dtype):
    torch.manual_seed(length)
    gates, tokens, weights = torch.rand(3, 2, 3, length).to(dtype)
    results = []
    for function, place in ((scan, {"device": "cuda"}), (recurrence, {"dtype": torch.float64})):
        inputs = [each.to(**place).requires_grad_() for each in (gates, tokens)]
        states = function(*inputs)
        states.backward(weights.to(**place))
        results.append([each.detach().cpu().double() for each in (states, *(each.grad for each in inputs))])
    torch.testing.assert_close(*results, atol=TOLERANCES[dtype], rtol=TOLERANCES[dtype])
