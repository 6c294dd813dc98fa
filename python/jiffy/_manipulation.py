"""Reshaping, reordering, joining and splitting. Most of these copy no data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from jiffy import _core
from jiffy._tensor import Axes, Shape, Tensor, TensorLike

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "concatenate",
    "expand_dims",
    "flatten",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "pad",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "sliding_window_view",
    "split",
    "squeeze",
    "stack",
    "swapaxes",
    "tile",
    "transpose",
    "unstack",
]


def reshape(x: TensorLike, /, shape: Shape, *, copy: bool | None = None) -> Tensor:
    """The same elements in row-major order. One extent may be -1.

    Values never change, so `copy` matters only for memory that is shared with another library.
    """
    return _core.reshape(_core.tensor(x).copy() if copy else x, shape)


def ravel(x: TensorLike, /) -> Tensor:
    """The elements along one axis."""
    return _core.flatten(x, 0, -1)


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


def moveaxis(x: TensorLike, source: Axes, destination: Axes, /) -> Tensor:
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


def tile(x: TensorLike, repetitions: Shape, /) -> Tensor:
    """Copies of `x`, so many along each axis."""
    return _core.tile(x, repetitions)


def repeat(x: TensorLike, repeats: TensorLike, /, axis: int | None = None) -> Tensor:
    """Each slice along an axis, or each element, repeated. `repeats` cannot be traced."""
    return _core.repeat(x, repeats, axis)


def concat(arrays: Sequence[TensorLike], /, axis: int | None = 0) -> Tensor:
    """Joined along an axis that they have. For None, each is flattened first."""
    return _core.concat(arrays, axis)


def stack(arrays: Sequence[TensorLike], /, axis: int = 0) -> Tensor:
    """Joined along a new axis."""
    return _core.stack(arrays, axis)


def unstack(x: TensorLike, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """The slices along an axis, which they lack."""
    return tuple(_core.unstack(x, axis))


def split(
    x: TensorLike, indices_or_sections: int | Sequence[int], /, axis: int = 0
) -> list[Tensor]:
    """So many equal parts, or the parts before, between and after some positions."""
    if np.ndim(indices_or_sections) == 0:
        return _core.split(x, indices_or_sections, axis)
    return _core.split_at(x, indices_or_sections, axis)


def pad(
    x: TensorLike,
    /,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    mode: Literal["constant", "edge", "reflect", "wrap"] = "constant",
    *,
    constant_values: TensorLike = 0,
) -> Tensor:
    """With a border: one width, one pair of (before, after), or a pair for each axis."""
    widths = np.atleast_2d(pad_width)
    if widths.ndim > 2 or widths.shape[1] not in (1, 2):
        raise ValueError(f"pad: {pad_width} is not a width, a pair, or a pair for each axis")
    return _core.pad(x, widths[:, 0], widths[:, -1], mode, constant_values)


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
