import torch
from ops.shift import shift


def test_values_wrap_round_in_each_warp():
    expected = [lane // 32 * 32 + (lane + 1) % 32 for lane in range(64)]
    assert shift(torch.arange(64.0, device="cuda")).tolist() == expected
