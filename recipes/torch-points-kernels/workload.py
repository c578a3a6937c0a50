"""What calls.recording was made of: each GPU function on two small clouds, forward and backward."""

import torch
import torch_points_kernels as kernels
from torch_points_kernels.chamfer_dist import chamfer_dist
from torch_points_kernels.gridding import gridding


def differentiate(result):
    (result * torch.rand(result.shape).cuda()).sum().backward()


torch.manual_seed(0)
cloud, centres = ((torch.rand(2, count, 3) - 0.5).cuda() for count in (300, 70))
batch, centre_batch = (torch.arange(2).repeat_interleave(count).cuda() for count in (300, 70))

kernels.furthest_point_sample(cloud, 40)
kernels.ball_query(0.2, 8, cloud, centres)
kernels.ball_query(0.2, 8, cloud.view(-1, 3), centres.view(-1, 3), "partial_dense", batch, centre_batch)
proposals = [torch.arange(start, start + 90).cuda() for start in (0, 150, 400)]
kernels.instance_iou(proposals, torch.randint(5, (600,)).cuda(), batch)

distances, nearest = kernels.three_nn(cloud, centres)
differentiate(kernels.three_interpolate(torch.rand(2, 4, 70).cuda().requires_grad_(), nearest, distances))
differentiate(chamfer_dist(cloud.clone().requires_grad_(), centres))
differentiate(gridding(centres.clone().requires_grad_(), 4))
differentiate(kernels.cubic_feature_sampling(centres, torch.rand(2, 3, 4, 4, 4).cuda().requires_grad_()))
