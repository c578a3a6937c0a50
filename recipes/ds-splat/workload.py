"""What calls.recording was made of: a small scene, rendered and differentiated."""

import torch
from ds_splat import GaussianRasterizationSettings, GaussianRasterizer

COUNT, NEAR, FAR, TANGENT = 200, 0.01, 100.0, 0.5

torch.manual_seed(0)
projection = torch.diag(torch.tensor([1 / TANGENT, 1 / TANGENT, FAR / (FAR - NEAR), 0]))
projection[2, 3], projection[3, 2] = -FAR * NEAR / (FAR - NEAR), 1
settings = GaussianRasterizationSettings(
    image_height=40,
    image_width=56,
    tanfovx=TANGENT,
    tanfovy=TANGENT,
    bg=torch.zeros(3).cuda(),
    scale_modifier=1.0,
    viewmatrix=torch.eye(4).cuda(),
    projmatrix=projection.t().cuda(),
    sh_degree=3,
    max_sh_degree=3,
    campos=torch.zeros(3).cuda(),
    prefiltered=False,
    debug=False,
)
scene = {
    "means_3d": (torch.rand(COUNT, 3) - 0.5) * 2 + torch.tensor([0, 0, 3.5]),
    "means_2d": torch.zeros(COUNT, 3),
    "shs": torch.randn(COUNT, 16, 3) * 0.2,
    "opacities": torch.rand(COUNT, 1) * 0.8 + 0.1,
    "scales": torch.rand(COUNT, 3) * 0.15 + 0.03,
    "rotations": torch.nn.functional.normalize(torch.randn(COUNT, 4)),
}
scene = {name: values.cuda().requires_grad_() for name, values in scene.items()}
image, _ = GaussianRasterizer(settings)(colors_precomp=None, cov_3d_precomp=None, **scene)
(image - torch.rand(image.shape).cuda()).square().sum().backward()
assert image.any() and scene["means_3d"].grad.any()
