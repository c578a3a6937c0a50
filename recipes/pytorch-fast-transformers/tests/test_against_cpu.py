"""The GPU's products and their gradients against the project's CPU code, at small sizes."""

import pytest
import torch
from fast_transformers.aggregate import clustered_broadcast
from fast_transformers.causal_product import causal_dot_product
from fast_transformers.local_product import local_dot_product, local_weighted_average
from fast_transformers.sparse_product import (
    clustered_sparse_dot_product,
    clustered_sparse_weighted_average,
    sparse_dot_product,
    sparse_weighted_average,
)


def assert_same_on_both_devices(function, *shapes):
    inputs = [torch.rand(shape) for shape in shapes]

    def run(device):
        given = [each.to(device, copy=True).requires_grad_() for each in inputs]
        result = function(*given)
        result.backward(torch.linspace(0, 1, result.numel()).reshape(result.shape).to(device))
        return [result.cpu(), *(each.grad.cpu() for each in given)]

    torch.testing.assert_close(run("cuda"), run("cpu"), rtol=1e-4, atol=1e-3)


# The number of features chooses among several kernels.
@pytest.mark.parametrize(
    ("features", "values"), [(10, 20), (32, 32), (64, 48), (100, 128), (200, 30), (300, 10)]
)
@pytest.mark.parametrize("heads", [2, 70])
def test_causal_product(features, values, heads):
    length = 21 if heads == 2 else 3
    keys = (1, heads, length, features)
    assert_same_on_both_devices(causal_dot_product, keys, keys, (1, heads, length, values))


@pytest.mark.parametrize("context", [8, 33])
def test_local_products(context):
    def scores(queries, keys):
        mask, lengths = queries.new_zeros(70, 70), torch.tensor([70, 70], device=queries.device)
        return local_dot_product(queries, keys, mask, lengths, context).clamp(min=0)

    sequences = (2, 2, 70, 16)
    assert_same_on_both_devices(scores, sequences, sequences)
    assert_same_on_both_devices(local_weighted_average, (2, 2, 70, context), sequences)


def some_keys(rows, chosen):
    return torch.rand(2, 2, rows, 60).topk(chosen).indices


@pytest.mark.parametrize(("features", "chosen"), [(16, 5), (70, 40)])
def test_sparse_products(features, chosen):
    keys, values = some_keys(90, chosen), (2, 2, 60, features)
    assert_same_on_both_devices(
        lambda a, b: sparse_dot_product(a, b, keys.to(a.device)), (2, 2, 90, features), values
    )
    assert_same_on_both_devices(
        lambda a, b: sparse_weighted_average(a, b, keys.to(a.device)), (2, 2, 90, chosen), values
    )


@pytest.mark.parametrize(("features", "chosen"), [(16, 5), (70, 40)])
def test_clustered_products(features, chosen):
    groups = torch.randint(4, (2, 2, 90)).sort().values
    counts = torch.nn.functional.one_hot(groups, 4).sum(2).int()
    clusters, values = (some_keys(4, chosen), groups.int(), counts), (2, 2, 60, features)

    def scores(queries, keys):
        others = (*clusters, torch.tensor([90, 90], dtype=torch.int32))
        return clustered_sparse_dot_product(queries, keys, *(each.to(keys.device) for each in others))

    def averages(weights, values):
        return clustered_sparse_weighted_average(
            weights, values, *(each.to(values.device) for each in clusters)
        )

    assert_same_on_both_devices(scores, (2, 2, 90, features), values)
    assert_same_on_both_devices(averages, (2, 2, 90, chosen), values)
    centres = torch.rand(2, 2, 4, features)
    spread = clustered_broadcast(*(each.cuda() for each in (centres, *clusters[1:], torch.ones(2, 2, 4))))
    assert torch.equal(spread.cpu(), centres.gather(2, groups[..., None].expand(-1, -1, -1, features)))
