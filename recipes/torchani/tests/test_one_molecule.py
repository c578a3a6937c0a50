"""One molecule has a kernel of its own, which upstream tests only at sizes that are too large to simulate."""

import torch
from torchani.aev import AEVComputer


def features_and_forces(strategy, device):
    torch.manual_seed(0)
    species, places = torch.randint(4, (1, 70)), 12 * torch.rand(1, 70, 3, dtype=torch.float64)
    places = places.to(device).requires_grad_()
    features = AEVComputer.like_1x(strategy=strategy).to(device, torch.float64)(species.to(device), places)
    features.square().sum().backward()
    return features.detach().cpu(), places.grad.cpu()


def test_against_its_python_code():
    torch.testing.assert_close(
        features_and_forces("cuaev-fused", "cuda"), features_and_forces("pyaev", "cpu")
    )
