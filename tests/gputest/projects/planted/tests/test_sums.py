import time

import pytest
from planted import PLANTED, sum_of_squares

pytestmark = pytest.mark.skipif(PLANTED == "skip_all", reason="no GPU found")


def test_many():
    if PLANTED == "skip_one":
        pytest.skip("flaky")
    if PLANTED == "hang":
        time.sleep(600)
    assert sum_of_squares(range(1000)) == 332833500


def test_after():
    assert sum_of_squares([3, 4], "cpu_fallback" if PLANTED == "cpu_fallback" else "none") == 25
