"""Reductions, over the axes given or over all. With `keepdims` they stay, with extent 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from jiffy import _core
from jiffy._dtypes import DTypeLike, bool_
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike

_Given = TypeVar("_Given")


def _as(x: _Given, dtype: DTypeLike | None) -> _Given | Tensor:
    return x if dtype is None or x is None else _core.astype(x, dtype)


def _masked(x: TensorLike, where: TensorLike | None, neutral: object) -> TensorLike:
    """With `neutral` for each element that a reduction is to leave out."""
    if where is None:
        return x
    return _core.where(_core.broadcast_to(_core.astype(where, bool_), _core.shape(x)), x, neutral)


def _extreme(
    reduce: Callable[..., Tensor],
    x: TensorLike,
    axis: Axes | None,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Tensor:
    if initial is None:
        raise ValueError("max and min need `initial` with `where`, since nothing might be left")
    x = _core.asarray(x, None)
    first = _core.astype(initial, x.dtype)
    if x.size == 0:
        return _core.full(_core.any(x, axis, keepdims).shape, first, None)
    found = reduce(_masked(x, where, first), axis, keepdims)
    return reduce(_core.stack(_core.broadcast_arrays([found, first]), 0), 0, False)


def sum(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    initial: TensorLike | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The sum. Bools and signed integers give int64, and unsigned integers uint64."""
    total = _core.sum(x if where is None else _masked(x, where, False), axis, dtype, keepdims)
    return total if initial is None else _core.add(total, _core.astype(initial, total.dtype))


def prod(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    initial: TensorLike | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The product, in the dtype that `sum` gives."""
    total = _core.prod(x if where is None else _masked(x, where, True), axis, dtype, keepdims)
    return total if initial is None else _core.multiply(total, _core.astype(initial, total.dtype))


def mean(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: TensorLike | None = None,
) -> Tensor:
    """The mean. Integers and bools give float32."""
    if where is not None:
        return _core.mean_where(_as(x, dtype), where, axis, keepdims)
    return _core.mean(x if dtype is None else _as(x, dtype), axis, keepdims)


def max(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    keepdims: bool = False,
    initial: TensorLike | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The largest element, or NaN if any is."""
    if initial is None and where is None:
        return _core.max(x, axis, keepdims)
    return _extreme(_core.max, x, axis, keepdims, initial, where)


def min(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    keepdims: bool = False,
    initial: TensorLike | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The smallest element, or NaN if any is."""
    if initial is None and where is None:
        return _core.min(x, axis, keepdims)
    return _extreme(_core.min, x, axis, keepdims, initial, where)


def all(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    keepdims: bool = False,
    where: TensorLike | None = None,
) -> Tensor:
    """Whether every element is true."""
    return _core.all(x if where is None else _masked(x, where, True), axis, keepdims)


def any(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    *,
    keepdims: bool = False,
    where: TensorLike | None = None,
) -> Tensor:
    """Whether any element is true."""
    return _core.any(x if where is None else _masked(x, where, False), axis, keepdims)


def count_nonzero(x: TensorLike, /, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """How many elements are not zero."""
    return _core.count_nonzero(x, axis, keepdims)


def var(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The variance. Its divisor is the count less the correction, which NumPy calls `ddof`."""
    correction = correction if ddof is None else ddof
    if where is not None:
        return _core.var_where(_as(x, dtype), where, axis, (correction, keepdims))
    return _core.var(_as(x, dtype), axis, correction, keepdims)


def std(
    x: TensorLike,
    /,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float | None = None,
    where: TensorLike | None = None,
) -> Tensor:
    """The square root of `var`."""
    correction = correction if ddof is None else ddof
    if where is not None:
        return _core.std_where(_as(x, dtype), where, axis, (correction, keepdims))
    return _core.std(_as(x, dtype), axis, correction, keepdims)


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


# NumPy's other names.
amax, amin = max, min


publish(globals())
