import doubler
import saxpy
import six
import torch
import torchvision
from ops.shift import shift

x = torch.tensor(doubler.double(range(64)), dtype=torch.float32, device="cuda")
y = shift(saxpy.saxpy(2.0, x, x))
print(torchvision.transforms.functional.hflip(y.view(2, 32))[:, 0].tolist(), six.__version__)
