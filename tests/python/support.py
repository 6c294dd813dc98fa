"""What the tests share: strategies, and comparisons with NumPy."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import jiffy as jf

FLOATS = ["float16", "float32", "float64"]
SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
NUMBERS = INTEGERS + FLOATS
DTYPES = ["bool", *NUMBERS]


def shapes(min_dims=0, min_side=0):
    return hnp.array_shapes(min_dims=min_dims, max_dims=3, min_side=min_side, max_side=5)


def arrays(dtype, shape, small=False):
    """Any values but subnormals, which Jiffy flushes; or small ones, whose sums are exact."""
    elements = None
    if small and dtype != "bool":
        elements = st.integers(0 if dtype in UNSIGNED else -3, 3)
    elif dtype in FLOATS:
        elements = st.floats(width=np.dtype(dtype).itemsize * 8, allow_subnormal=False)
    return hnp.arrays(dtype, shape, elements=elements)


def randn(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def assert_same(actual, expected):
    """The shape, the dtype and every element."""
    assert isinstance(actual, jf.Tensor)
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


def assert_close(actual, expected, rtol=1e-5, atol=1e-6):
    assert isinstance(actual, jf.Tensor)
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=rtol, atol=atol)
