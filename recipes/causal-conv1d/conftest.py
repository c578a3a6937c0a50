"""Takes a fixed sample of upstream's many thousand cases, from those with the fewest channels."""

import importlib
import random
import sys
from collections import defaultdict
from unittest.mock import MagicMock

CASES_PER_TEST = 60

# Only a test that is left out uses Triton, whose conda package is built for CUDA.
# torch must not see this stand-in.
importlib.import_module("causal_conv1d")
sys.modules["triton"] = sys.modules["triton.language"] = MagicMock()
importlib.import_module("causal_conv1d.causal_conv1d_varlen")
del sys.modules["triton"], sys.modules["triton.language"]


def is_small(case):
    given = case.callspec.params if hasattr(case, "callspec") else {}
    if given.get("return_final_states") or given.get("has_initial_states"):
        return given["channel_last"] and given["dim"] == 64 and given["seqlen"] < 1200
    return given.get("dim", 64) in (64, 2048 + 16) and given.get("seqlen", 0) < 1200


def pytest_collection_modifyitems(config, items):
    by_test = defaultdict(list)
    for case in filter(is_small, items):
        by_test[case.originalname].append(case)
    chosen = set()
    for name, cases in by_test.items():
        count = CASES_PER_TEST if name == "test_causal_conv1d" else CASES_PER_TEST // 10
        chosen.update(random.Random(0).sample(cases, min(count, len(cases))))
    config.hook.pytest_deselected(items=[case for case in items if case not in chosen])
    items[:] = [case for case in items if case in chosen]
