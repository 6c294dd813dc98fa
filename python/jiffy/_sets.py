"""Distinct elements, in ascending order.

How many there are depends on the data, so inside `jit` they need a `size`. The result is then cut
short, or padded with `fill_value` or its first element. Counts are padded with 0.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from jiffy import _core
from jiffy._exchange import together
from jiffy._public import publish
from jiffy._tensor import Tensor, TensorLike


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


def unique_values(
    x: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> Tensor:
    """The distinct elements, ascending. Each NaN is distinct. See `unique` for `size`."""
    return _core.unique(x, (False, False, False, None, False, (size, fill_value)))[0]


def unique_all(
    x: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> UniqueAll:
    """`unique_values`, where each first occurs, each element's place among them, and counts."""
    return UniqueAll(*_core.unique(x, (True, True, True, None, False, (size, fill_value))))


def unique_counts(
    x: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> UniqueCounts:
    """`unique_values`, and how often each occurs."""
    return UniqueCounts(*_core.unique(x, (False, False, True, None, False, (size, fill_value))))


def unique_inverse(
    x: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> UniqueInverse:
    """`unique_values`, and each element's place among them."""
    return UniqueInverse(*_core.unique(x, (False, True, False, None, False, (size, fill_value))))


def unique(
    ar: TensorLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Any:
    """The distinct elements, or slices along an axis, and any parts of `unique_all` asked for.

    They are always sorted. A traced tensor needs a `size`, to which they are cut short, or padded
    with `fill_value` or the first.
    """
    options = return_index, return_inverse, return_counts, axis, equal_nan, (size, fill_value)
    found = _core.unique(ar, options)
    return found[0] if len(found) == 1 else tuple(found)


def isin(
    element: TensorLike,
    test_elements: TensorLike,
    assume_unique: bool = False,
    invert: bool = False,
) -> Tensor:
    """Whether each element equals any of `test_elements`, or with `invert` none."""
    found = _core.isin(element, test_elements)
    return ~found if invert else found


def union1d(
    ar1: TensorLike,
    ar2: TensorLike,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor:
    """The distinct elements that are in either. See `unique` for `size`."""
    return _core.union1d(ar1, ar2, (size, fill_value))


def intersect1d(
    ar1: TensorLike,
    ar2: TensorLike,
    assume_unique: bool = False,
    return_indices: bool = False,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Any:
    """The distinct elements that are in both, and if asked, where each first occurs in each."""
    ar1, ar2 = together(ar1, ar2)
    common = _core.intersect1d(ar1, ar2, (size, fill_value))

    def first_in(given: TensorLike) -> Tensor:
        order = _core.argsort(flat := _core.flatten(given, 0, -1), 0, False)
        return _core.take_bounded(order, _core.searchsorted(flat, common, "left", order), 0, "clip")

    return (common, first_in(ar1), first_in(ar2)) if return_indices else common


def setdiff1d(
    ar1: TensorLike,
    ar2: TensorLike,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor:
    """The distinct elements that are in `ar1` alone. With `assume_unique` they keep their order."""
    if assume_unique:
        ar1, ar2 = together(ar1, ar2)
        return _core.compress(~_core.isin(ar1, ar2).ravel(), ar1, None, (size, fill_value))
    return _core.setdiff1d(ar1, ar2, (size, fill_value))


def setxor1d(
    ar1: TensorLike,
    ar2: TensorLike,
    assume_unique: bool = False,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor:
    """The distinct elements that are in just one. See `unique` for `size`."""
    return _core.setxor1d(ar1, ar2, (size, fill_value))


publish(globals())
