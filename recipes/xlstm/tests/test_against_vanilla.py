import pytest
import torch
from xlstm.blocks.slstm.cell import sLSTMCell, sLSTMCellConfig


@pytest.mark.parametrize("batch", [1, 3])
def test_outputs_and_gradients(batch):
    results = []
    for backend, device in (("cuda", "cuda"), ("vanilla", "cpu")):
        torch.manual_seed(0)
        dtype = "bfloat16" if backend == "cuda" else "float32"
        cell = sLSTMCell(sLSTMCellConfig(hidden_size=128, num_heads=4, backend=backend, dtype=dtype))
        # Each back end keeps its weights in another order.
        cell._recurrent_kernel_.data = cell._recurrent_kernel_ext2int(torch.randn(4, 32, 4, 32) / 12)
        cell.to(device)
        inputs = torch.randn(batch, 5, 4 * 128).bfloat16().float().to(device).requires_grad_()
        outputs, _ = cell(inputs)
        outputs.square().sum().backward()
        results.append([each.detach().float().cpu() for each in (outputs, inputs.grad)])
    assert results[1][1].abs().max() > 0.3
    torch.testing.assert_close(*results, atol=3e-2, rtol=3e-2)
