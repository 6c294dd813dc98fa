"""New tensors. The dtype is float32 unless the arguments say otherwise."""

from __future__ import annotations

from typing import Literal

import numpy as np

from jiffy import _core
from jiffy._device import check_device
from jiffy._dtypes import DTypeLike, complex64, float32
from jiffy._tensor import Shape, Tensor, TensorLike

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def _or_default(dtype: DTypeLike | None, device: str | None) -> DTypeLike:
    check_device(device)
    return float32 if dtype is None else dtype


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Tensor:
    """Zeros, which take no storage."""
    return _core.zeros(shape, _or_default(dtype, device))


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Tensor:
    """Ones, which take no storage."""
    return _core.ones(shape, _or_default(dtype, device))


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: str | None = None) -> Tensor:
    """Zeros, since a tensor is never uninitialised."""
    return zeros(shape, dtype, device=device)


def full(
    shape: Shape,
    fill_value: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """One value everywhere. A number gives complex64, float32, int64 or bool, by its kind."""
    check_device(device)
    return _core.full(shape, fill_value, dtype)


def zeros_like(
    x: TensorLike, /, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Zeros with the shape of `x`, and by default its dtype."""
    check_device(device)
    return _core.zeros_like(x, dtype)


def ones_like(
    x: TensorLike, /, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Ones with the shape of `x`, and by default its dtype."""
    check_device(device)
    return _core.ones_like(x, dtype)


def empty_like(
    x: TensorLike, /, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """As `zeros_like`."""
    return zeros_like(x, dtype, device=device)


def full_like(
    x: TensorLike,
    /,
    fill_value: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """One value with the shape of `x`, and by default its dtype."""
    check_device(device)
    return _core.full_like(x, fill_value, dtype)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """The numbers from `start`, or 0, up to and without `stop`. Integers give int64."""
    check_device(device)
    if stop is None:
        start, stop = 0, start
    return _core.arange(start, stop, step, dtype)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int = 50,
    *,
    dtype: DTypeLike | None = None,
    device: str | None = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced numbers. `stop` is the last, or without `endpoint` would be the next."""
    if np.iscomplexobj(start) or np.iscomplexobj(stop):
        check_device(device)
        return _core.complex_linspace(
            start, stop, num, complex64 if dtype is None else dtype, endpoint
        )
    return _core.linspace(start, stop, num, _or_default(dtype, device), endpoint)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """Ones on diagonal `k`, and zeros elsewhere. Diagonals above the main one are positive."""
    return _core.eye(n_rows, n_cols, k, _or_default(dtype, device))


def tril(x: TensorLike, /, k: int = 0) -> Tensor:
    """Matrices in the last two axes, with zeros above diagonal `k`."""
    return _core.tril(x, k)


def triu(x: TensorLike, /, k: int = 0) -> Tensor:
    """Matrices in the last two axes, with zeros below diagonal `k`."""
    return _core.triu(x, k)


def meshgrid(*arrays: TensorLike, indexing: Literal["xy", "ij"] = "xy") -> list[Tensor]:
    """Each vector, broadcast to the grid that they span. "xy" swaps its first two axes."""
    return _core.meshgrid(arrays, indexing)
