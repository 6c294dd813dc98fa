"""Sorting and searching. NaN is greater than every number."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal, NamedTuple

from jiffy import _core
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike


class TopK(NamedTuple):
    """What `top_k` returns."""

    values: Tensor
    indices: Tensor


def _check_kth(operation: str, x: TensorLike, kth: Axes, axis: int | None) -> None:
    extent = _core.tensor(x).size if axis is None else _core.shape(_core.moveaxis(x, axis, 0))[0]
    for each in [kth] if isinstance(kth, int) else _core.flatten(kth, 0, -1).tolist():
        if extent > 0 and not -extent <= operator.index(each) < extent:
            raise ValueError(f"{operation}: kth {each} is out of range for an extent of {extent}")


def sort(
    x: TensorLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor:
    """Sorted along an axis, or flattened for None. It is stable, whatever the `kind`."""
    if axis is None:
        x, axis = _core.flatten(x, 0, -1), 0
    return _core.sort(x, axis, descending)


def argsort(
    x: TensorLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Tensor:
    """The positions that `sort` takes its elements from."""
    if axis is None:
        x, axis = _core.flatten(x, 0, -1), 0
    return _core.argsort(x, axis, descending)


def partition(
    a: TensorLike, kth: Axes, axis: int | None = -1, *, descending: bool = False
) -> Tensor:
    """With the element at `kth` where `sort` puts it, between the smaller and the larger ones."""
    _check_kth("partition", a, kth, axis)
    return sort(a, axis, descending=descending)


def argpartition(
    a: TensorLike, kth: Axes, axis: int | None = -1, *, descending: bool = False
) -> Tensor:
    """The positions that `partition` takes its elements from. For a few, `top_k` is quicker."""
    _check_kth("argpartition", a, kth, axis)
    return argsort(a, axis, descending=descending)


def lexsort(keys: Sequence[TensorLike] | Tensor, axis: int = -1) -> Tensor:
    """The positions that sort by the last key, with ties sorted by the one before it, and so on."""
    return _core.lexsort(keys, axis)


def sort_complex(a: TensorLike) -> Tensor:
    """As complex numbers, with the last axis sorted by real and then by imaginary parts."""
    return _core.sort_complex(a)


def top_k(x: TensorLike, k: int, /, *, axis: int = -1, largest: bool = True) -> TopK:
    """The `k` largest or smallest elements along an axis, in that order, and their positions."""
    return TopK(*_core.top_k(x, k, axis, largest))


def searchsorted(
    x1: TensorLike,
    x2: TensorLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: TensorLike | None = None,
) -> Tensor:
    """For each of `x2`, the position at which to insert it in the ascending vector `x1`."""
    return _core.searchsorted(x1, x2, side, sorter)


publish(globals())
