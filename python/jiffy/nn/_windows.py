"""Convolution and pooling as functions, with PyTorch's layouts and arguments.

An input is [batch, channels, *extents], and may go without the batch axis. A size is one number,
or one for each axis. A convolution's padding may also be "valid" for none, or "same" for as much as
gives the result the input's extents, divided by the stride and rounded up.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from jiffy import _core
from jiffy._tensor import Shape, Tensor, TensorLike

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "interpolate",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
]

Padding: TypeAlias = Shape | Literal["same", "valid"]
OutputSize: TypeAlias = int | Sequence[int | None]
Interpolation: TypeAlias = Literal[
    "nearest", "nearest-exact", "linear", "bilinear", "trilinear", "cubic", "bicubic", "area"
]


def conv1d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Padding = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Tensor:
    """Cross-correlation with a weight of [out channels, in channels / groups, length]."""
    return _core.conv1d(x, weight, bias, stride, padding, dilation, groups)


def conv_transpose1d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Shape = 0,
    output_padding: Shape = 0,
    groups: int = 1,
    dilation: Shape = 1,
) -> Tensor:
    """The gradient of `conv1d` with respect to its input, for that convolution's weight."""
    return _core.conv_transpose1d(
        x, weight, bias, stride, padding, output_padding, groups, dilation
    )


def max_pool1d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    dilation: Shape = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """The largest element of each window. The stride is by default the kernel's size."""
    return _core.max_pool1d(x, kernel_size, stride, padding, dilation, ceil_mode)


def avg_pool1d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window. The stride is by default the kernel's size."""
    return _core.avg_pool1d(x, kernel_size, stride, padding, ceil_mode, count_include_pad)


def conv2d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Padding = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Tensor:
    """Cross-correlation with a weight of [out channels, in channels / groups, height, width]."""
    return _core.conv2d(x, weight, bias, stride, padding, dilation, groups)


def conv_transpose2d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Shape = 0,
    output_padding: Shape = 0,
    groups: int = 1,
    dilation: Shape = 1,
) -> Tensor:
    """The gradient of `conv2d` with respect to its input, for that convolution's weight."""
    return _core.conv_transpose2d(
        x, weight, bias, stride, padding, output_padding, groups, dilation
    )


def max_pool2d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    dilation: Shape = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """The largest element of each window. The stride is by default the kernel's size."""
    return _core.max_pool2d(x, kernel_size, stride, padding, dilation, ceil_mode)


def avg_pool2d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window. The stride is by default the kernel's size."""
    return _core.avg_pool2d(x, kernel_size, stride, padding, ceil_mode, count_include_pad)


def conv3d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Padding = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Tensor:
    """Cross-correlation with a weight of [out channels, in channels / groups, *kernel extents]."""
    return _core.conv3d(x, weight, bias, stride, padding, dilation, groups)


def conv_transpose3d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Shape = 0,
    output_padding: Shape = 0,
    groups: int = 1,
    dilation: Shape = 1,
) -> Tensor:
    """The gradient of `conv3d` with respect to its input, for that convolution's weight."""
    return _core.conv_transpose3d(
        x, weight, bias, stride, padding, output_padding, groups, dilation
    )


def max_pool3d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    dilation: Shape = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """The largest element of each window. The stride is by default the kernel's size."""
    return _core.max_pool3d(x, kernel_size, stride, padding, dilation, ceil_mode)


def avg_pool3d(
    x: TensorLike,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: Shape = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window. The stride is by default the kernel's size."""
    return _core.avg_pool3d(x, kernel_size, stride, padding, ceil_mode, count_include_pad)


def _adaptive(pool: Callable[..., Tensor], x: TensorLike, size: OutputSize) -> Tensor:
    if isinstance(size, Sequence) and None in size:
        pairs = zip(size, _core.shape(x)[-len(size) :], strict=False)
        size = [own if wanted is None else wanted for wanted, own in pairs]
    return pool(x, size)


def adaptive_max_pool1d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The largest element of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_max_pool1d, x, output_size)


def adaptive_max_pool2d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The largest element of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_max_pool2d, x, output_size)


def adaptive_max_pool3d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The largest element of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_max_pool3d, x, output_size)


def adaptive_avg_pool1d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The mean of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_avg_pool1d, x, output_size)


def adaptive_avg_pool2d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The mean of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_avg_pool2d, x, output_size)


def adaptive_avg_pool3d(x: TensorLike, output_size: OutputSize) -> Tensor:
    """The mean of each of so many evenly spread windows. None keeps an extent."""
    return _adaptive(_core.adaptive_avg_pool3d, x, output_size)


def interpolate(
    x: TensorLike,
    size: Shape | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: Interpolation = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    """Resizes the extents of [batch, channels, *extents], to a size or by a factor.

    With `align_corners`, the centres of the first and last elements stay, and not their edges.
    """
    if not isinstance(scale_factor, Sequence):
        scale_factor = () if scale_factor is None else (scale_factor,)
    return _core.interpolate(x, () if size is None else size, scale_factor, mode, align_corners)
