import pytest
import torch
from stable_signal import peak


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_peak(device):
    torch.manual_seed(0)
    rows = torch.randn(7, 100)
    assert peak(rows.to(device)).tolist() == rows.gather(1, rows.abs().argmax(1, keepdim=True))[:, 0].tolist()
