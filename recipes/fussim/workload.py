"""What calls.recording was made of: each window and precision, forward and backward."""

import torch
from fussim import fused_ssim

torch.manual_seed(0)
for window in (7, 9, 11):
    image, target = torch.rand(2, 1, 2, 21, 35).cuda()
    for is_half in (False, True):
        with torch.autocast("cuda", enabled=is_half):
            fused_ssim(image.clone().requires_grad_(), target, window_size=window).backward()
            fused_ssim(*(each.half() if is_half else each for each in (image, target)), window_size=window)
