"""Reshaping, reordering, joining and splitting. Most of these copy no data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._dtypes import DTypeLike
from jiffy._public import publish
from jiffy._tensor import Axes, Shape, Tensor, TensorLike

_PAD_MODES = ("constant", "edge", "reflect", "wrap")
_BORDERS = ("symmetric", "linear_ramp", "maximum", "minimum", "mean", "median")


def _in_dtype(arrays: Sequence[TensorLike], dtype: DTypeLike | None) -> Sequence[TensorLike]:
    return arrays if dtype is None else [_core.astype(x, dtype) for x in arrays]


def _pairs(given: Any) -> list[tuple[int, int]]:
    if isinstance(given, int):
        return [(given, given)]
    pairs = np.atleast_2d(given)
    if pairs.ndim > 2 or pairs.shape[1] not in (1, 2):
        raise ValueError(f"pad: {given} is not a width, a pair, or a pair for each axis")
    return [(pair[0], pair[-1]) for pair in pairs.tolist()]


def reshape(
    x: TensorLike, /, shape: Shape, order: str = "C", *, copy: bool | None = None
) -> Tensor:
    """The same elements in row-major order, or for "F" in column-major. One extent may be -1.

    Values never change, so `copy` matters only for memory that is shared with another library.
    """
    x = _core.tensor(x).copy() if copy else x
    return _core.reshape(x, shape) if order == "C" else _core.tensor(x).reshape(shape, order=order)


def ravel(x: TensorLike, /, order: str = "C") -> Tensor:
    """The elements along one axis."""
    return _core.flatten(x, 0, -1) if order == "C" else _core.tensor(x).ravel(order)


def copy(a: TensorLike) -> Tensor:
    """The same value, which no assignment to `a`, or to memory that it shares, changes."""
    return _core.tensor(a).copy()


def flatten(x: TensorLike, /, start: int = 0, end: int = -1) -> Tensor:
    """With the axes from `start` to `end`, inclusive, reshaped into one."""
    return _core.flatten(x, start, end)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that they all broadcast to."""
    return _core.broadcast_shapes(shapes)


def broadcast_to(x: TensorLike, /, shape: Shape) -> Tensor:
    """Repeated to fill a shape."""
    return _core.broadcast_to(x, shape)


def broadcast_arrays(*arrays: TensorLike) -> list[Tensor]:
    """Each in the shape that they all broadcast to, and in its own dtype."""
    return _core.broadcast_arrays(arrays)


def permute_dims(x: TensorLike, /, axes: Sequence[int]) -> Tensor:
    """Axis `i` of the result is axis `axes[i]` of `x`."""
    return _core.permute_dims(x, axes)


def transpose(x: TensorLike, /, axes: Sequence[int] | None = None) -> Tensor:
    """The axes in this order, or in reverse."""
    return _core.tensor(x).transpose(axes)


def matrix_transpose(x: TensorLike, /) -> Tensor:
    """With the last two axes swapped."""
    return _core.matrix_transpose(x)


def moveaxis(x: TensorLike, /, source: Axes, destination: Axes) -> Tensor:
    """With these axes at those positions. The others keep their order."""
    return _core.moveaxis(x, source, destination)


def swapaxes(x: TensorLike, /, axis1: int, axis2: int) -> Tensor:
    """With two axes exchanged."""
    return _core.swapaxes(x, axis1, axis2)


def expand_dims(x: TensorLike, /, axis: Axes = 0) -> Tensor:
    """With axes of extent 1 at these positions of the result."""
    return _core.expand_dims(x, axis)


def squeeze(x: TensorLike, /, axis: Axes | None = None) -> Tensor:
    """Without these axes of extent 1, or without all such."""
    return _core.tensor(x).squeeze(axis)


def flip(x: TensorLike, /, axis: Axes | None = None) -> Tensor:
    """Reversed along these axes, or along all."""
    return _core.flip(x, axis)


def roll(x: TensorLike, /, shift: Axes, axis: Axes | None = None) -> Tensor:
    """Moved towards the end of each axis, wrapping round. Without axes, in row-major order."""
    return _core.roll(x, shift, axis)


def tile(x: TensorLike, /, reps: Shape) -> Tensor:
    """Copies of `x`, so many along each axis."""
    return _core.tile(x, reps)


def repeat(
    x: TensorLike,
    /,
    repeats: TensorLike,
    axis: int | None = None,
    *,
    total_repeat_length: int | None = None,
) -> Tensor:
    """Each slice along an axis, or each element, repeated.

    Traced `repeats` need a total length, to which the result is cut, or padded with the last slice.
    """
    if total_repeat_length is None:
        return _core.repeat(x, repeats, axis)
    return _core.repeat_sized(x, repeats, axis, total_repeat_length)


def concat(
    arrays: Sequence[TensorLike], /, axis: int | None = 0, *, dtype: DTypeLike | None = None
) -> Tensor:
    """Joined along an axis that they have. For None, each is flattened first."""
    return _core.concat(arrays if dtype is None else _in_dtype(arrays, dtype), axis)


def stack(
    arrays: Sequence[TensorLike], /, axis: int = 0, *, dtype: DTypeLike | None = None
) -> Tensor:
    """Joined along a new axis."""
    return _core.stack(arrays if dtype is None else _in_dtype(arrays, dtype), axis)


def unstack(x: TensorLike, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """The slices along an axis, which they lack."""
    return tuple(_core.unstack(x, axis))


def split(
    x: TensorLike, /, indices_or_sections: int | Sequence[int], axis: int = 0
) -> list[Tensor]:
    """So many equal parts, or the parts before, between and after some positions."""
    if np.ndim(indices_or_sections) == 0:
        return _core.split(x, indices_or_sections, axis)
    return _core.split_at(x, indices_or_sections, axis)


def pad(
    x: TensorLike,
    /,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    mode: str = "constant",
    *,
    constant_values: TensorLike = 0,
    end_values: TensorLike = 0,
) -> Tensor:
    """With a border: one width, one pair of (before, after), or a pair for each axis.

    The mode is "constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum",
    "minimum", "mean" or "median". `constant_values` may be pairs too.
    """
    widths = _pairs(pad_width)
    if mode in _BORDERS:
        return _core.pad_by_border(x, widths, mode, end_values)
    if mode not in _PAD_MODES:
        raise ValueError(f"pad: the mode must be one of {_PAD_MODES + _BORDERS}, not {mode!r}")
    before, after = zip(*widths, strict=True)
    if mode != "constant" or not _core.shape(constant_values):
        return _core.pad(x, before, after, mode, constant_values)
    x = _core.tensor(x)
    values = _core.broadcast_to(_core.astype(constant_values, x.dtype), (x.ndim, 2))
    for axis, pair in enumerate(np.broadcast_to(widths, (x.ndim, 2))):
        for side in (0, 1):
            one = np.zeros((2, x.ndim), int)
            one[side, axis] = pair[side]
            x = _core.pad(x, one[0], one[1], mode, values[axis, side])
    return x


def sliding_window_view(
    x: TensorLike,
    /,
    window_shape: Shape,
    axis: Axes | None = None,
    *,
    stride: Shape = 1,
    dilation: Shape = 1,
) -> Tensor:
    """Every window of a shape, along some axes or the last ones. Its own axes come last."""
    return _core.sliding_window_view(
        x, window_shape, () if axis is None else axis, stride, dilation
    )


# NumPy's name.
concatenate = concat


publish(globals())
