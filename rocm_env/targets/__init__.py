"""GPU target names, and the targets of this machine's GPUs."""

from rocm_env.targets.compiler import require_known
from rocm_env.targets.detect import Detection, choose_targets, detect_targets
from rocm_env.targets.gpus import Gpu, detect_gpus
from rocm_env.targets.names import parse_targets
from rocm_env.targets.target import FAMILIES, Target, isa_version

__all__ = [
    "FAMILIES",
    "Detection",
    "Gpu",
    "Target",
    "choose_targets",
    "detect_gpus",
    "detect_targets",
    "isa_version",
    "parse_targets",
    "require_known",
]
