import torch
from torch_sparse import SparseTensor


def test_each_step_follows_an_edge():
    nodes = torch.arange(100)
    row, column = nodes.repeat_interleave(2), torch.stack([nodes + 1, nodes + 7], 1).flatten() % 100
    graph = SparseTensor(row.cuda(), col=column.cuda(), sparse_sizes=(100, 100))
    walks = graph.random_walk(nodes.cuda(), 5).cpu()
    assert walks[:, 0].tolist() == nodes.tolist()
    assert set((walks.diff() % 100).flatten().tolist()) == {1, 7}
