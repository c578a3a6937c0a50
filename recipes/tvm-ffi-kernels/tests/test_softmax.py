import sys

import numpy as np
import pytest
from tvm_ffi_kernels import softmax_


@pytest.mark.parametrize("shape", [(1, 1), (2, 31), (5, 32), (7, 100), (0, 4)])
def test_rows_match_numpy(shape):
    matrix = np.random.default_rng(0).normal(scale=5, size=shape).astype(np.float32)
    powers = np.exp(matrix.astype(np.float64))
    softmax_(matrix)
    np.testing.assert_allclose(matrix, powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_other_types_are_refused():
    with pytest.raises(ValueError, match="float32"):
        softmax_(np.zeros((2, 2)))


def test_torch_is_not_involved():
    assert "torch" not in sys.modules
