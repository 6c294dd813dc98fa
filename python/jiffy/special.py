"""Special functions of each element, with SciPy's names.

Operands are real, and are broadcast together and promoted to one dtype; integers give float32.
Outside a function's domain the result is NaN. Each has derivatives of any order.
"""

from __future__ import annotations

from jiffy import _core
from jiffy._tensor import Tensor, TensorLike

__all__ = [
    "betainc",
    "betaln",
    "digamma",
    "expit",
    "gammainc",
    "gammaincc",
    "gammaln",
    "i0e",
    "i1e",
    "log_ndtr",
    "logit",
    "ndtr",
    "ndtri",
    "polygamma",
    "xlog1py",
    "xlogy",
]


def gammaln(x: TensorLike, /) -> Tensor:
    """`log(abs(gamma(x)))`."""
    return _core.gammaln(x)


def digamma(x: TensorLike, /) -> Tensor:
    """The derivative of `gammaln`."""
    return _core.digamma(x)


def polygamma(n: int, x: TensorLike, /) -> Tensor:
    """The derivative of `digamma` of order `n`, a Python integer from 0 to 100."""
    if getattr(n, "ndim", 0) != 0 or isinstance(n, list | tuple | float):
        raise TypeError("polygamma: the order must be one integer; call it once for each")
    return _core.polygamma(n, x)


def betaln(a: TensorLike, b: TensorLike, /) -> Tensor:
    """`gammaln(a) + gammaln(b) - gammaln(a + b)`, with its digits where those cancel."""
    return _core.betaln(a, b)


def gammainc(a: TensorLike, x: TensorLike, /) -> Tensor:
    """The regularised lower incomplete gamma function."""
    return _core.gammainc(a, x)


def gammaincc(a: TensorLike, x: TensorLike, /) -> Tensor:
    """`1 - gammainc(a, x)`, with its digits where that is small."""
    return _core.gammaincc(a, x)


def betainc(a: TensorLike, b: TensorLike, x: TensorLike, /) -> Tensor:
    """The regularised incomplete beta function."""
    return _core.betainc(a, b, x)


def xlogy(x: TensorLike, y: TensorLike, /) -> Tensor:
    """`x * log(y)`, but 0 where `x` is 0 and `y` is not NaN."""
    return _core.xlogy(x, y)


def xlog1py(x: TensorLike, y: TensorLike, /) -> Tensor:
    """`x * log1p(y)`, but 0 where `x` is 0 and `y` is not NaN."""
    return _core.xlog1py(x, y)


def expit(x: TensorLike, /) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return _core.expit(x)


def logit(p: TensorLike, /) -> Tensor:
    """`log(p / (1 - p))`, the inverse of `expit`."""
    return _core.logit(p)


def ndtr(x: TensorLike, /) -> Tensor:
    """The standard normal distribution's probability of less than `x`."""
    return _core.ndtr(x)


def log_ndtr(x: TensorLike, /) -> Tensor:
    """`log(ndtr(x))`, with its digits in both tails."""
    return _core.log_ndtr(x)


def ndtri(p: TensorLike, /) -> Tensor:
    """The inverse of `ndtr`."""
    return _core.ndtri(p)


def i0e(x: TensorLike, /) -> Tensor:
    """The modified Bessel function of order 0, times `exp(-abs(x))`."""
    return _core.i0e(x)


def i1e(x: TensorLike, /) -> Tensor:
    """The modified Bessel function of order 1, times `exp(-abs(x))`."""
    return _core.i1e(x)
