from pathlib import Path

import torch

torch.ops.load_library(Path(__file__).with_name("_ops.so"))
saxpy = torch.ops.saxpy.saxpy
