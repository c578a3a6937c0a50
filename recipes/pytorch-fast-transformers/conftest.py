import numpy as np
import pytest
import torch


@pytest.fixture(autouse=True)
def seeded():
    """Upstream's tests draw their sizes and data afresh, and compare with fixed tolerances."""
    np.random.seed(0)
    torch.manual_seed(0)
