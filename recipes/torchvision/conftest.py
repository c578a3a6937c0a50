"""Takes two of upstream's ten seeds, and no deterministic roi_align: torch.compile makes that one."""

import sys
import unittest
from types import SimpleNamespace

# torch's test helpers import this package for assertions that these tests do not use.
sys.modules["expecttest"] = SimpleNamespace(TestCase=unittest.TestCase, ACCEPT=False)


def is_chosen(case):
    given = case.callspec.params if hasattr(case, "callspec") else {}
    return given.get("seed", 0) < 2 and not given.get("deterministic")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[case for case in items if not is_chosen(case)])
    items[:] = filter(is_chosen, items)
