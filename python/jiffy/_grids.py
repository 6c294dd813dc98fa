"""NumPy's ranges, special matrices, grids of positions and window functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._creation import _or_default
from jiffy._dtypes import DTypeLike, bool_, float32, int64
from jiffy._exchange import asarray
from jiffy._public import publish
from jiffy._tensor import Tensor, TensorLike


def _matrix_shape(operation: str, x: TensorLike) -> tuple[int, ...]:
    if len(shape := _core.shape(x)) != 2:
        raise ValueError(f"{operation}: shape {list(shape)} is not a matrix's")
    return shape


def logspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    base: TensorLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    return _core.moveaxis(_core.logspace(start, stop, num, dtype, endpoint, base), 0, axis)


def geomspace(
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Tensor:
    """`num` numbers from `start` to `stop`, with one ratio between neighbours."""
    return _core.moveaxis(_core.geomspace(start, stop, num, dtype, endpoint), 0, axis)


def identity(n: int, dtype: DTypeLike | None = None) -> Tensor:
    """The identity matrix."""
    return _core.eye(n, None, 0, _or_default(dtype, None))


def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None) -> Tensor:
    """Ones on and below diagonal `k`, and zeros above."""
    return _core.tri(N, M, k, _or_default(dtype, None))


def diagflat(v: TensorLike, k: int = 0) -> Tensor:
    """The square matrix that has the elements of `v` on diagonal `k`."""
    return _core.diag(_core.flatten(v, 0, -1), k)


def ix_(*args: TensorLike) -> tuple[Tensor, ...]:
    """Vectors of positions or masks, each laid along an axis of its own, to index their product."""
    laid = []
    for axis, given in enumerate(args):
        if (x := _core.tensor(given)).ndim != 1:
            raise ValueError(f"ix_: each index must have one axis, not shape {list(x.shape)}")
        if x.dtype is bool_ or x.size == 0:
            x = _core.flatnonzero(x, (None, None))
        laid.append(_core.expand_dims(x, [at for at in range(len(args)) if at != axis]))
    return tuple(laid)


def indices(dimensions: Sequence[int], dtype: DTypeLike = int64, sparse: bool = False) -> Any:
    """For each axis of a shape, each element's index along it. `sparse` does not broadcast them."""
    shape = _core.shape(_core.zeros(dimensions, dtype))
    laid = tuple(x.astype(dtype) for x in ix_(*(_core.arange(0, n, 1, None) for n in shape)))
    if sparse:
        return laid
    return _core.stack(_core.broadcast_arrays(laid), 0) if laid else _core.zeros(0, dtype)


def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    """The index of the main diagonal."""
    return tuple(_core.arange(0, n, 1, int64) for _ in range(ndim))


def diag_indices_from(arr: TensorLike) -> tuple[Tensor, ...]:
    """`diag_indices` for a tensor whose extents are equal."""
    if len(shape := _core.shape(arr)) < 2 or len(set(shape)) > 1:
        raise ValueError(f"diag_indices_from: shape {list(shape)} is not of several equal extents")
    return diag_indices(shape[0], len(shape))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what `tril` keeps."""
    return tuple(_core.tril_indices(n, k, m))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    """The rows and the columns of what `triu` keeps."""
    return tuple(_core.triu_indices(n, k, m))


def tril_indices_from(arr: TensorLike, k: int = 0) -> tuple[Tensor, ...]:
    """`tril_indices` for a matrix."""
    rows, columns = _matrix_shape("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: TensorLike, k: int = 0) -> tuple[Tensor, ...]:
    """`triu_indices` for a matrix."""
    rows, columns = _matrix_shape("triu_indices_from", arr)
    return triu_indices(rows, k, columns)


def mask_indices(
    n: int, mask_func: Callable[[Tensor, int], TensorLike], k: int = 0, *, size: int | None = None
) -> tuple[Tensor, ...]:
    """The rows and the columns of a square matrix that a function such as `triu` keeps."""
    return tuple(_core.nonzero_sized(mask_func(_core.ones((n, n), int64), k), (size, None)))


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float32, **kwargs: Any
) -> Any:
    """What a function gives for the `indices` of a shape, one argument for each axis."""
    return function(*indices(shape, dtype), **kwargs)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1) -> Tensor:
    """A vector of an iterable's numbers, or of the first `count`."""
    return asarray(np.fromiter(iter, np.dtype(dtype), count))


def frombuffer(buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0) -> Tensor:
    """A copy of the elements whose bytes a buffer holds, from byte `offset`."""
    return asarray(np.frombuffer(buffer, np.dtype(dtype), count, offset))


def bartlett(M: int, *, dtype: DTypeLike = float32) -> Tensor:
    """A triangular window of `M` points."""
    return _core.bartlett(M, dtype)


def blackman(M: int, *, dtype: DTypeLike = float32) -> Tensor:
    """Blackman's window of `M` points."""
    return _core.blackman(M, dtype)


def hamming(M: int, *, dtype: DTypeLike = float32) -> Tensor:
    """Hamming's window of `M` points."""
    return _core.hamming(M, dtype)


def hanning(M: int, *, dtype: DTypeLike = float32) -> Tensor:
    """Hann's window of `M` points."""
    return _core.hanning(M, dtype)


def kaiser(M: int, beta: TensorLike, *, dtype: DTypeLike = float32) -> Tensor:
    """Kaiser's window of `M` points, which a larger `beta` makes narrower."""
    return _core.kaiser(M, beta, dtype)


publish(globals())
