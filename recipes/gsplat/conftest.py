"""Gives upstream's tests small scenes. The sdist lacks the garden scene that most of them load."""

import io

import numpy as np
import pytest
import torch
from gsplat import _helper

WIDTH, HEIGHT, POINTS = 72, 40, 600
_load = _helper.load_test_data


def _scene():
    random = np.random.default_rng(0)
    views = np.tile(np.eye(4), (3, 1, 1))
    views[:, :3, 3] = [[0, 0, 1.2], [0.1, 0, 1.3], [0, -0.1, 1.4]]
    camera = [[120, 0, WIDTH / 2], [0, 120, HEIGHT / 2], [0, 0, 1]]
    file = io.BytesIO()
    np.savez(
        file, width=WIDTH, height=HEIGHT, viewmats=views, Ks=np.tile(camera, (3, 1, 1)),
        means3d=random.uniform(-0.4, 0.4, (POINTS, 3)), colors=random.uniform(0, 255, (POINTS, 3)),
    )  # fmt: skip
    file.seek(0)
    return file


_helper.load_test_data = lambda data_path=None, **options: _load(_scene(), **options)
# Upstream skips only for want of a GPU, and puts that mark on a fixture, which pytest 9 refuses.
pytest.mark.skipif = lambda *_, **__: lambda function: function


@pytest.fixture(autouse=True)
def small_and_seeded(request):
    torch.manual_seed(0)
    if request.node.originalname == "test_rasterize_to_pixels_2dgs":
        data = request.getfixturevalue("test_data")
        data["Ks"] = data["Ks"] * data["Ks"].new_tensor([[1 / 16], [1 / 16], [1]])
        data["width"], data["height"] = data["width"] // 16, data["height"] // 16
