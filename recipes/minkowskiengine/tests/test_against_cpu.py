import MinkowskiEngine as sparse
import pytest
import torch

LAYERS = {
    "convolution": lambda: sparse.MinkowskiConvolution(5, 7, kernel_size=3, dimension=2),
    "strided convolution": lambda: sparse.MinkowskiConvolution(5, 7, kernel_size=2, stride=2, dimension=2),
    "largest": lambda: sparse.MinkowskiMaxPooling(kernel_size=2, stride=2, dimension=2),
    "mean": lambda: sparse.MinkowskiAvgPooling(kernel_size=2, stride=2, dimension=2),
    "global mean": sparse.MinkowskiGlobalAvgPooling,
}


def output_and_gradient(make, device):
    torch.manual_seed(0)
    places = (torch.rand(2, 12, 12) < 0.4).nonzero().int().contiguous()
    features = torch.randn(len(places), 5).to(device).requires_grad_()
    output = make().to(device)(sparse.SparseTensor(features, places.to(device)))
    output.F.square().sum().backward()
    order = (output.C.cpu().long() * torch.tensor([10_000, 100, 1])).sum(1).argsort()
    return output.C.cpu()[order], output.F.detach().cpu()[order], features.grad.cpu()


@pytest.mark.parametrize("name", LAYERS)
def test_layer(name):
    on_gpu, on_cpu = (output_and_gradient(LAYERS[name], device) for device in ("cuda", "cpu"))
    torch.testing.assert_close(on_gpu, on_cpu, rtol=1e-4, atol=1e-4)
