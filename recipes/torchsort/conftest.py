"""Upstream's test file imports fast_soft_sort, which no registry has, for the one test that is left out."""

import sys
from types import SimpleNamespace

sys.modules["fast_soft_sort"] = SimpleNamespace(pytorch_ops=SimpleNamespace(soft_rank=None, soft_sort=None))
