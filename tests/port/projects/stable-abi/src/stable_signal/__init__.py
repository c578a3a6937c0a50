from pathlib import Path

import torch

torch.ops.load_library(next(Path(__file__).parent.glob("libsignal*.so")))
peak = torch.ops.stable_signal.peak
