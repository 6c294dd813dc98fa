"""Sorting, searching and distinct elements. NaN is greater than every number."""

from __future__ import annotations

from typing import Literal, NamedTuple

from jiffy import _core
from jiffy._tensor import Tensor, TensorLike

__all__ = [
    "TopK",
    "UniqueAll",
    "UniqueCounts",
    "UniqueInverse",
    "argsort",
    "searchsorted",
    "sort",
    "top_k",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]


class TopK(NamedTuple):
    """What `top_k` returns."""

    values: Tensor
    indices: Tensor


class UniqueAll(NamedTuple):
    """What `unique_all` returns."""

    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCounts(NamedTuple):
    """What `unique_counts` returns."""

    values: Tensor
    counts: Tensor


class UniqueInverse(NamedTuple):
    """What `unique_inverse` returns."""

    values: Tensor
    inverse_indices: Tensor


def sort(
    x: TensorLike, /, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """Sorted along an axis. It is always stable."""
    return _core.sort(x, axis, descending)


def argsort(
    x: TensorLike, /, axis: int = -1, *, descending: bool = False, stable: bool = True
) -> Tensor:
    """The positions that `sort` takes its elements from."""
    return _core.argsort(x, axis, descending)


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


def unique_values(x: TensorLike, /) -> Tensor:
    """The distinct elements, ascending. Each NaN is distinct. `x` cannot be traced."""
    return _core.unique_values(x)


def unique_all(x: TensorLike, /) -> UniqueAll:
    """`unique_values`, where each first occurs, each element's place among them, and counts."""
    return UniqueAll(*_core.unique_all(x))


def unique_counts(x: TensorLike, /) -> UniqueCounts:
    """`unique_values`, and how often each occurs."""
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: TensorLike, /) -> UniqueInverse:
    """`unique_values`, and each element's place among them."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)
