import sys
import unittest
from types import SimpleNamespace

# torch's test helpers import this package for assertions that these tests do not use.
sys.modules["expecttest"] = SimpleNamespace(TestCase=unittest.TestCase, ACCEPT=False)
