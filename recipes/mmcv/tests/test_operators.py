"""Operators against their own CPU code where they have some, and else against torch."""

import pytest
import torch
from mmcv import ops
from mmcv.ops.multi_scale_deform_attn import (
    MultiScaleDeformableAttnFunction,
    multi_scale_deformable_attn_pytorch,
)

torch.manual_seed(0)
CORNERS = torch.rand(150, 2) * 12
BOXES = torch.cat([CORNERS, CORNERS + 2 + torch.rand(150, 2) * 5], 1)
TURNED = torch.cat([CORNERS, 2 + torch.rand(150, 2) * 5, torch.rand(150, 1)], 1)
SCORES, IMAGE, CLOUD = torch.rand(150), torch.randn(2, 4, 20, 20), torch.rand(2, 200, 3)
IN_IMAGE = (torch.arange(6.0) % 2)[:, None]
OFFSETS, WEIGHT = torch.randn(2, 18, 18, 18), torch.randn(3, 4, 3, 3)


def results(function, tensors, device):
    given = [each.clone().to(device) for each in tensors]
    output = function(given[0].requires_grad_(tensors[0] is IMAGE), *given[1:])
    if output.requires_grad:
        output.square().sum().backward()
        return output.detach().cpu(), given[0].grad.cpu()
    return (output.cpu(),)


def agree(on_gpu, on_cpu, *tensors):
    expected = results(on_cpu, tensors, "cpu")
    torch.testing.assert_close(results(on_gpu, tensors, "cuda"), expected, rtol=1e-3, atol=2e-3)


WITH_CPU_CODE = {
    "nms": (lambda boxes, scores: ops.nms(boxes, scores, 0.3)[1], BOXES, SCORES),
    "nms_rotated": (lambda boxes, scores: ops.nms_rotated(boxes, scores, 0.3)[1], TURNED, SCORES),
    "bbox_overlaps": (ops.bbox_overlaps, BOXES[:40], BOXES[40:]),
    "box_iou_rotated": (ops.box_iou_rotated, TURNED[:20], TURNED[20:60]),
    "roi_align": (ops.RoIAlign(3), IMAGE, torch.cat([IN_IMAGE, BOXES[:6]], 1)),
    "roi_align_rotated": (ops.RoIAlignRotated(3, 1.0), IMAGE, torch.cat([IN_IMAGE, TURNED[:6]], 1)),
    "deform_conv": (ops.deform_conv2d, IMAGE, OFFSETS, WEIGHT),
    "modulated_deform_conv": (ops.modulated_deform_conv2d, IMAGE, OFFSETS, torch.rand(2, 9, 18, 18), WEIGHT),
    "voxelization": (lambda points: ops.Voxelization([0.25] * 3, [0, 0, 0, 1, 1, 1], 5)(points)[0], CLOUD[0]),
    "upfirdn2d": (lambda image, taps: ops.upfirdn2d(image, taps, up=2), IMAGE, torch.rand(4, 4)),
    "bias_act": (lambda image, bias: ops.bias_act(image, bias, act="lrelu"), IMAGE, torch.randn(4)),
}


@pytest.mark.parametrize("name", WITH_CPU_CODE)
def test_against_its_cpu_code(name):
    function, *tensors = WITH_CPU_CODE[name]
    agree(function, function, *tensors)


def test_nearest_neighbours():
    def nearest(centres, points):
        return torch.cdist(centres, points).topk(3, largest=False).indices.int()

    centres = CLOUD[:, :70] + 0.01
    agree(lambda centres, points: ops.three_nn(centres, points)[1], nearest, centres, CLOUD)
    agree(lambda centres, points: ops.knn(3, points, centres).transpose(1, 2), nearest, centres, CLOUD)


def test_furthest_points():
    def furthest(cloud):
        distances, chosen = torch.cdist(cloud[0], cloud[0]), [0]
        while len(chosen) < 9:
            chosen.append(distances[chosen].amin(0).argmax().item())
        return torch.tensor([chosen], dtype=torch.int32)

    agree(lambda cloud: ops.furthest_point_sample(cloud, 9), furthest, CLOUD[:1])


def test_correlation_which_sums_over_a_warp():
    wide = torch.randn(2, 1, 40, 5, 5)
    agree(lambda a, b: ops.Correlation(1, 0)(a, b)[:, 0, 0], lambda a, b: (a * b).sum(1), *wide)


def test_carafe_against_its_naive_kernel():
    masks = torch.rand(2, 9, 40, 40)
    fast, naive = (results(each(3, 1, 2), (IMAGE, masks), "cuda") for each in (ops.CARAFE, ops.CARAFENaive))
    torch.testing.assert_close(fast, naive, rtol=1e-3, atol=2e-3)


def test_deformable_attention():
    def on_gpu(image, places, weights):
        shapes, starts = torch.tensor([[5, 5]], device="cuda"), torch.tensor([0], device="cuda")
        values = image.view(2, 25, 1, 64)
        return MultiScaleDeformableAttnFunction.apply(values, shapes, starts, places, weights, 2)

    def on_cpu(image, places, weights):
        return multi_scale_deformable_attn_pytorch(image.view(2, 25, 1, 64), [(5, 5)], places, weights)

    agree(on_gpu, on_cpu, IMAGE, torch.rand(2, 7, 1, 1, 4, 2), torch.rand(2, 7, 1, 1, 4))
