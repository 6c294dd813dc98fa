"""Medians, quantiles, covariances, and the reductions that leave out NaN."""

from __future__ import annotations

from typing import Any

from jiffy import _core
from jiffy._dtypes import DTypeLike, as_dtype, float64, is_inexact
from jiffy._exchange import asarray
from jiffy._public import publish
from jiffy._reductions import _as
from jiffy._tensor import Axes, Tensor, TensorLike


def _exact(q: TensorLike) -> TensorLike:
    """A list's floats would become float32, which can move a quantile to another element."""
    return asarray(q, float64) if isinstance(q, list | tuple) else q


def _factors(a: TensorLike, dtype: DTypeLike | None) -> TensorLike:
    """As an integer, NaN would be 0."""
    if dtype is not None and not is_inexact(as_dtype(dtype)):
        a = _core.where(_core.isnan(a), True, a)
    return _as(a, dtype)


def ptp(a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """The largest element less the smallest."""
    return _core.ptp(a, axis, keepdims)


def minmax(
    a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False
) -> tuple[Tensor, Tensor]:
    """The smallest element and the largest."""
    return _core.min(a, axis, keepdims), _core.max(a, axis, keepdims)


def average(
    a: TensorLike,
    axis: Axes | None = None,
    weights: TensorLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and with `returned` the total weight too."""
    if weights is None and not returned:
        return _core.mean(a, axis, keepdims)
    found = _core.average(
        a, _core.ones_like(a, None) if weights is None else weights, axis, keepdims
    )
    return tuple(found) if returned else found[0]


def median(a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """The middle element, or the mean of the middle two. NaN if any element is."""
    return _core.median(a, axis, keepdims)


def quantile(
    a: TensorLike,
    q: TensorLike,
    axis: Axes | None = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """The value below which a fraction `q` of the elements lie, by any of NumPy's methods."""
    return _core.quantile(a, _exact(q), axis, (method, keepdims))


def percentile(
    a: TensorLike,
    q: TensorLike,
    axis: Axes | None = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """`quantile`, with `q` from 0 to 100."""
    return _core.percentile(a, _exact(q), axis, (method, keepdims))


def nanmedian(a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """`median`, leaving out NaN."""
    return _core.nanmedian(a, axis, keepdims)


def nanquantile(
    a: TensorLike,
    q: TensorLike,
    axis: Axes | None = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """`quantile`, leaving out NaN."""
    return _core.nanquantile(a, _exact(q), axis, (method, keepdims))


def nanpercentile(
    a: TensorLike,
    q: TensorLike,
    axis: Axes | None = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """`percentile`, leaving out NaN."""
    return _core.nanpercentile(a, _exact(q), axis, (method, keepdims))


def nansum(
    a: TensorLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """`sum`, leaving out NaN."""
    return _as(_core.nansum(_as(a, dtype), axis, keepdims), dtype)


def nanprod(
    a: TensorLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """`prod`, leaving out NaN."""
    return _as(_core.nanprod(_factors(a, dtype), axis, keepdims), dtype)


def nanmean(
    a: TensorLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Tensor:
    """`mean`, leaving out NaN."""
    return _core.nanmean(_as(a, dtype), axis, keepdims)


def nanvar(
    a: TensorLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float | None = None,
) -> Tensor:
    """`var`, leaving out NaN."""
    return _core.nanvar(_as(a, dtype), axis, (ddof if correction is None else correction, keepdims))


def nanstd(
    a: TensorLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float | None = None,
) -> Tensor:
    """`std`, leaving out NaN."""
    return _core.nanstd(_as(a, dtype), axis, (ddof if correction is None else correction, keepdims))


def nanmax(a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """`max`, leaving out NaN unless there is nothing else."""
    return _core.nanmax(a, axis, keepdims)


def nanmin(a: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """`min`, leaving out NaN unless there is nothing else."""
    return _core.nanmin(a, axis, keepdims)


def nanargmax(a: TensorLike, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """`argmax`, leaving out NaN. If there is nothing else, reading the result is an error."""
    return _core.nanargmax(a, axis, keepdims)


def nanargmin(a: TensorLike, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """`argmin`, leaving out NaN. If there is nothing else, reading the result is an error."""
    return _core.nanargmin(a, axis, keepdims)


def nancumsum(a: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """`cumsum`, with NaN as 0."""
    return _as(_core.nancumsum(_as(a, dtype), axis), dtype)


def nancumprod(a: TensorLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """`cumprod`, with NaN as 1."""
    return _as(_core.nancumprod(_factors(a, dtype), axis), dtype)


def cov(
    m: TensorLike,
    y: TensorLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: TensorLike | None = None,
    aweights: TensorLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The covariance of each pair of variables: the rows of `m` and `y`, or else the columns."""
    correction = (0 if bias else 1) if ddof is None else ddof
    return _core.cov(_as(m, dtype), (_as(y, dtype), rowvar, correction, fweights, aweights))


def corrcoef(
    x: TensorLike,
    y: TensorLike | None = None,
    rowvar: bool = True,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Pearson's correlation of each pair of variables, which are as in `cov`."""
    return _core.corrcoef(_as(x, dtype), (_as(y, dtype), rowvar, 1, None, None))


publish(globals())
