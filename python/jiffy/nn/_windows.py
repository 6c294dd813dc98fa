"""Convolution and pooling as functions, with PyTorch's layouts and arguments.

An input is [batch, channels, length] or [batch, channels, height, width], and may go without the
batch axis. A size is one number, or one for each axis.
"""

from __future__ import annotations

from jiffy import _core
from jiffy._tensor import Shape, Tensor, TensorLike

__all__ = [
    "avg_pool1d",
    "avg_pool2d",
    "conv1d",
    "conv2d",
    "conv_transpose1d",
    "conv_transpose2d",
    "max_pool1d",
    "max_pool2d",
]


def conv1d(
    x: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: Shape = 1,
    padding: Shape = 0,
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
    padding: Shape = 0,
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
