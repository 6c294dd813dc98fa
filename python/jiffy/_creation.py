"""New tensors. The dtype is float32 unless the arguments say otherwise."""

from __future__ import annotations

import math
from typing import Any, Literal

from jiffy import _core
from jiffy._device import check_device
from jiffy._dtypes import DTypeLike, float32
from jiffy._public import publish
from jiffy._tensor import Shape, Tensor, TensorLike


def _or_default(dtype: DTypeLike | None, device: str | None) -> DTypeLike:
    check_device(device)
    return float32 if dtype is None else dtype


def _model(x: TensorLike, shape: Shape | None, device: str | None) -> TensorLike:
    check_device(device)
    return x if shape is None else _core.zeros(shape, _core.asarray(x, None).dtype)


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
    x: TensorLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: str | None = None,
) -> Tensor:
    """Zeros with the shape and the dtype of `x`, unless others are given."""
    return _core.zeros_like(_model(x, shape, device), dtype)


def ones_like(
    x: TensorLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: str | None = None,
) -> Tensor:
    """Ones with the shape and the dtype of `x`, unless others are given."""
    return _core.ones_like(_model(x, shape, device), dtype)


def empty_like(
    x: TensorLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: str | None = None,
) -> Tensor:
    """As `zeros_like`."""
    return zeros_like(x, dtype, shape=shape, device=device)


def full_like(
    x: TensorLike,
    /,
    fill_value: TensorLike,
    dtype: DTypeLike | None = None,
    *,
    shape: Shape | None = None,
    device: str | None = None,
) -> Tensor:
    """One value with the shape and the dtype of `x`, unless others are given."""
    return _core.full_like(_model(x, shape, device), fill_value, dtype)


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
    start: TensorLike,
    stop: TensorLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Any:
    """`num` evenly spaced numbers, and with `retstep` their spacing. The ends may be tensors.

    `stop` is the last, or without `endpoint` would be the next.
    """
    check_device(device)
    if isinstance(start, int | float) and isinstance(stop, int | float):
        points = _core.linspace(start, stop, num, _or_default(dtype, device), endpoint)
    else:
        points = _core.linspace_between(start, stop, num, dtype, endpoint)
    points = _core.moveaxis(points, 0, axis) if axis else points
    gaps = num - 1 if endpoint else num
    return (
        (points, _core.subtract(stop, start) / (gaps if gaps > 0 else math.nan))
        if retstep
        else points
    )


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """Ones on diagonal `k`, and zeros elsewhere. Diagonals above the main one are positive."""
    return _core.eye(N, M, k, _or_default(dtype, device))


def tril(x: TensorLike, /, k: int = 0) -> Tensor:
    """Matrices in the last two axes, with zeros above diagonal `k`."""
    return _core.tril(x, k)


def triu(x: TensorLike, /, k: int = 0) -> Tensor:
    """Matrices in the last two axes, with zeros below diagonal `k`."""
    return _core.triu(x, k)


def meshgrid(
    *arrays: TensorLike,
    indexing: Literal["xy", "ij"] = "xy",
    sparse: bool = False,
    copy: bool = True,
) -> list[Tensor]:
    """Each vector, broadcast to the grid that they span unless `sparse`. "xy" swaps two axes."""
    grids = _core.meshgrid(arrays, indexing)
    if not sparse:
        return grids
    axes = [1 - at if indexing == "xy" and at < 2 <= len(grids) else at for at in range(len(grids))]
    return [
        _core.expand_dims(x, [at for at in axes if at != axis])
        for x, axis in zip(arrays, axes, strict=True)
    ]


publish(globals())
