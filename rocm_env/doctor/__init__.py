"""Checks a machine and a Python environment for what keeps ROCm extensions from building or loading."""

from rocm_env.doctor.examination import examine
from rocm_env.doctor.result import Result

__all__ = ["Result", "examine"]
