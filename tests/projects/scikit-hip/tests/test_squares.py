import torch  # isort: skip
import squares


def test_square_four():
    values = torch.arange(4.0, device="cuda")
    squares.square_four(values.data_ptr())
    assert values.tolist() == [0, 1, 4, 9]
