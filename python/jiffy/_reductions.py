"""Reductions, over the axes given or over all. With `keepdims` they stay, with extent 1."""

from __future__ import annotations

from jiffy import _core
from jiffy._dtypes import DTypeLike
from jiffy._tensor import Axes, Tensor, TensorLike

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "max",
    "mean",
    "min",
    "prod",
    "std",
    "sum",
    "var",
]


def sum(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """The sum. Bools and signed integers give int64, and unsigned integers uint64."""
    return _core.sum(x, axis, dtype, keepdims)


def prod(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """The product, in the dtype that `sum` gives."""
    return _core.prod(x, axis, dtype, keepdims)


def mean(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """The mean. Integers and bools give float32."""
    return _core.mean(x, axis, keepdims)


def max(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """The largest element, or NaN if any is."""
    return _core.max(x, axis, keepdims)


def min(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """The smallest element, or NaN if any is."""
    return _core.min(x, axis, keepdims)


def all(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """Whether every element is true."""
    return _core.all(x, axis, keepdims)


def any(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """Whether any element is true."""
    return _core.any(x, axis, keepdims)


def count_nonzero(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """How many elements are not zero."""
    return _core.count_nonzero(x, axis, keepdims)


def var(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Tensor:
    """The variance. Its divisor is the count less the correction, which NumPy calls `ddof`."""
    return _core.var(x, axis, correction if ddof is None else ddof, keepdims)


def std(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float | None = None,
) -> Tensor:
    """The square root of `var`."""
    return _core.std(x, axis, correction if ddof is None else ddof, keepdims)


def argmax(x: TensorLike, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first largest element, or of the first NaN."""
    return _core.argmax(x, axis, keepdims)


def argmin(x: TensorLike, /, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The position of the first smallest element, or of the first NaN."""
    return _core.argmin(x, axis, keepdims)


def cumulative_sum(
    x: TensorLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running totals along an axis, which only a vector may leave out."""
    return _core.cumulative_sum(x, axis, dtype, include_initial)


def cumulative_prod(
    x: TensorLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running products along an axis, which only a vector may leave out."""
    return _core.cumulative_prod(x, axis, dtype, include_initial)


def cumsum(x: TensorLike, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """NumPy's running totals: along an axis, or of all the elements."""
    return _core.tensor(x).cumsum(axis, dtype)


def cumprod(x: TensorLike, /, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """NumPy's running products: along an axis, or of all the elements."""
    return _core.tensor(x).cumprod(axis, dtype)


def diff(
    x: TensorLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Each element less the one before it, `n` times over."""
    return _core.diff(x, axis, n, prepend, append)
