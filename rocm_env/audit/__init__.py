"""A library, wheel or conda package in, a verdict out. Nothing in it is loaded or run."""

from rocm_env.audit.auditor import audit_file
from rocm_env.audit.verdict import Problem, Verdict

__all__ = ["Problem", "Verdict", "audit_file"]
