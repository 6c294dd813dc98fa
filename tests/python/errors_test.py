import numpy as np
import pytest

import jiffy as jf

X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("attempt", "kind", "message"),
    [
        (lambda: jf.matmul(X, X), ValueError, r"matmul: shapes \[2, 3\] and \[2, 3\]"),
        (lambda: jf.reshape(X, 7), ValueError, "reshape"),
        (lambda: jf.zeros(-1), ValueError, "zeros"),
        (lambda: bool(jf.asarray(X)), ValueError, "any or all"),
        (lambda: jf.asarray([[1], [2, 3]]), ValueError, "inhomogeneous"),
        (lambda: jf.pad(X, 1, "mirror"), ValueError, "'reflect', 'wrap', .*, not 'mirror'"),
        (lambda: jf.jit(jf.sin, backend="abacus")(X), ValueError, "abacus"),
        (lambda: jf.sum(X, axis=2), np.exceptions.AxisError, "sum"),
        (lambda: jf.asarray(X)[2], IndexError, "2 is out of range"),
        (lambda: jf.bitwise_and(X, X), TypeError, "float32"),
        (lambda: jf.sum(X, axis=1.0), TypeError, "sum: expected an integer, not float"),
        (
            lambda: jf.sin("text"),
            TypeError,
            "sin: expected a tensor, an array or a number, not str",
        ),
        (lambda: jf.sin(None), TypeError, "not None"),
        (lambda: jf.sin(X.astype("timedelta64[s]")), TypeError, "not one of Jiffy's dtypes"),
        (lambda: jf.asarray([1, None]), TypeError, "NoneType"),
        (lambda: jf.zeros(1, "float7"), TypeError, "float7"),
        (lambda: jf.concat(3), TypeError, "concat: expected a list"),
        (lambda: jf.Tensor([1]), TypeError, "jiffy.asarray"),
        (lambda: jf.nn.Linear(2, 3, 0), TypeError, "Linear: expected a jiffy.Rng, not int"),
        (lambda: jf.jit(jf.sin, thread=1), TypeError, "no option is named 'thread'"),
        (lambda: jf.ones(1, jf.int8) + 300, OverflowError, "300"),
        (lambda: jf.asarray(2**64), OverflowError, "64 bits"),
        (lambda: jf.Rng(-1), OverflowError, "-1 does not fit"),
        (lambda: jf.eval(jf.arange(2**45) + 1), MemoryError, "out of memory"),
    ],
)
def test_misuse_raises_what_python_users_expect(attempt, kind, message):
    with pytest.raises(kind, match=message):
        attempt()
