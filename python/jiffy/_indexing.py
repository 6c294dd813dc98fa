"""Indexing beyond brackets: changed copies, slices from a traced start, gathers and scatters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np

from jiffy import _core
from jiffy._dtypes import isdtype

if TYPE_CHECKING:
    from jiffy._tensor import Tensor, TensorLike

__all__ = ["dynamic_slice", "nonzero", "put_along_axis", "take", "take_along_axis"]

IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]

# For each kind of tensor, the kinds of list or array that are narrowed to its dtype.
_NARROWED = {
    "integral": ("integral",),
    "real floating": ("real floating",),
    "complex floating": ("real floating", "complex floating"),
}


def updated(x: Tensor, key: object, values: TensorLike, how: str) -> Tensor:
    """A copy with a part changed. As in NumPy, a list or an array is narrowed to the dtype."""
    if isinstance(values, list | tuple | np.ndarray | np.generic):
        from jiffy._exchange import asarray

        given = _core.dtype(values)
        if any(
            _core.isdtype(x.dtype, own) and isdtype(given, kind) for own, kind in _NARROWED.items()
        ):
            values = asarray(values, x.dtype)
    return _core.at(x, key, values, how)


class Selection:
    """A part of a tensor. Each method returns the whole tensor with that part changed."""

    __slots__ = ("_key", "_tensor")

    def __init__(self, tensor: Tensor, key: object) -> None:
        self._tensor = tensor
        self._key = key

    def get(self) -> Tensor:
        """The part itself."""
        return self._tensor[self._key]

    def set(self, values: TensorLike) -> Tensor:
        """Replaces it. Where a position is named twice, the last value wins."""
        return updated(self._tensor, self._key, values, "=")

    def add(self, values: TensorLike) -> Tensor:
        """Adds to it. A position that is named twice takes both values."""
        return updated(self._tensor, self._key, values, "+=")

    def subtract(self, values: TensorLike) -> Tensor:
        """Subtracts from it."""
        return updated(self._tensor, self._key, values, "-=")

    def multiply(self, values: TensorLike) -> Tensor:
        """Multiplies it. The index cannot be an array of integers."""
        return updated(self._tensor, self._key, values, "*=")

    def divide(self, values: TensorLike) -> Tensor:
        """Divides it. The index cannot be an array of integers."""
        return updated(self._tensor, self._key, values, "/=")

    def max(self, values: TensorLike) -> Tensor:
        """Raises it to at least these values."""
        return updated(self._tensor, self._key, values, "max")

    def min(self, values: TensorLike) -> Tensor:
        """Lowers it to at most these values."""
        return updated(self._tensor, self._key, values, "min")


class At:
    """What `Tensor.at` is: index it to name a part."""

    __slots__ = ("_tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __getitem__(self, key: object) -> Selection:
        return Selection(self._tensor, key)


class DynamicSlice(NamedTuple):
    """What `dynamic_slice` returns."""

    start: TensorLike
    length: int


def dynamic_slice(start: TensorLike, length: int) -> DynamicSlice:
    """An index of `length` neighbours from a start that may be traced: `x[dynamic_slice(i, 4)]`.

    Unlike a slice it is never cut short: it is an error if it does not fit.
    """
    return DynamicSlice(start, length)


def take(
    x: TensorLike, indices: TensorLike, /, axis: int | None = None, *, mode: IndexMode = "raise"
) -> Tensor:
    """The slices at `indices` along an axis. Without one, elements in row-major order."""
    if axis is None:
        x, axis = _core.flatten(x, 0, -1), 0
    return (
        _core.take(x, indices, axis)
        if mode == "raise"
        else _core.take_bounded(x, indices, axis, mode)
    )


def take_along_axis(x: TensorLike, indices: TensorLike, /, axis: int | None = -1) -> Tensor:
    """For each position of `indices`, the element at that index along `axis`."""
    return take(x, indices) if axis is None else _core.take_along_axis(x, indices, axis)


def put_along_axis(
    x: TensorLike,
    indices: TensorLike,
    values: TensorLike,
    /,
    axis: int = -1,
    *,
    combine: Literal["set", "add", "max", "min"] = "set",
) -> Tensor:
    """A copy of `x`, with `values` put where `take_along_axis` would read."""
    return _core.put_along_axis(x, indices, values, axis, combine)


def nonzero(
    x: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> tuple[Tensor, ...]:
    """For each axis, the positions of the elements that are not zero.

    A traced tensor needs a `size`, to which they are cut short, or padded with `fill_value` or 0.
    """
    return tuple(_core.nonzero_sized(x, (size, fill_value)))
