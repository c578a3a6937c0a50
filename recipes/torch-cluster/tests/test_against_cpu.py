"""Upstream's cases have a handful of points. These fill several warps and blocks."""

import torch
from torch_cluster import fps, grid_cluster, knn, nearest, radius, random_walk


def on_both_devices(function):
    torch.manual_seed(0)
    x, y = torch.rand(1500, 3, dtype=torch.float64), torch.rand(300, 3, dtype=torch.float64)
    batches = [torch.arange(len(each)) * 3 // len(each) for each in (x, y)]
    return [function(*(each.to(device) for each in (x, y, *batches))).cpu() for device in ("cuda", "cpu")]


def pairs(edges):
    return sorted(edges.T.tolist())


def test_farthest_points():
    assert torch.equal(*on_both_devices(lambda x, _, batch, __: fps(x, batch, 0.1, random_start=False)))


def test_grid():
    assert torch.equal(*on_both_devices(lambda x, *_: grid_cluster(x, x.new_full((3,), 0.2))))


def test_nearest():
    assert torch.equal(*on_both_devices(lambda x, y, of_x, of_y: nearest(y, x, of_y, of_x)))


def test_nearest_neighbours():
    gpu, cpu = on_both_devices(lambda x, y, *batches: knn(x, y, 7, *batches))
    assert pairs(gpu) == pairs(cpu)


def test_neighbours_within_a_radius():
    gpu, cpu = on_both_devices(lambda x, y, *batches: radius(x, y, 0.15, *batches, max_num_neighbors=100))
    assert pairs(gpu) == pairs(cpu) != []


def test_biased_walks_follow_their_bias():
    """All nodes have the same neighbours: after a rejected step, the kernel draws from the wrong node's."""
    nodes = torch.arange(8, device="cuda")
    rows, columns = torch.cartesian_prod(nodes, nodes).T

    def share_of_returns(**bias):
        walks = random_walk(rows, columns, nodes.repeat(10), 300, **bias)
        return (walks[:, 2:] == walks[:, :-2]).float().mean()

    assert share_of_returns(p=1e-4) > 0.95
    assert 0.02 < share_of_returns(q=2) < 0.3
