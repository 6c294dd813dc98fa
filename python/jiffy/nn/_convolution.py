"""The layers of `conv1d` to `conv3d` and their transposes, which describe the arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._random import Rng
from jiffy._tensor import Shape, Tensor, TensorLike
from jiffy.nn._module import Module
from jiffy.nn._windows import Padding

__all__ = ["Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"]


class _Convolution(Module):
    _make: ClassVar[Callable[..., dict[str, Any]]]
    _apply: ClassVar[Callable[..., Tensor]]

    weight: Tensor
    bias: Tensor | None
    stride: Shape
    padding: Padding
    dilation: Shape
    groups: int


class _Conv(_Convolution):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Shape,
        rng: Rng,
        *,
        stride: Shape = 1,
        padding: Padding = 0,
        dilation: Shape = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        sizes = in_channels, out_channels, kernel_size
        self._set_fields(
            type(self)._make(*sizes, rng, stride, padding, dilation, groups, bias, dtype)
        )

    def __call__(self, x: TensorLike) -> Tensor:
        settings = self.stride, self.padding, self.dilation, self.groups
        return type(self)._apply(x, self.weight, self.bias, *settings)


class _ConvTranspose(_Convolution):
    output_padding: Shape

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Shape,
        rng: Rng,
        *,
        stride: Shape = 1,
        padding: Shape = 0,
        output_padding: Shape = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Shape = 1,
        dtype: DTypeLike = float32,
    ) -> None:
        sizes = in_channels, out_channels, kernel_size
        settings = stride, padding, output_padding, groups, bias, dilation, dtype
        self._set_fields(type(self)._make(*sizes, rng, *settings))

    def __call__(self, x: TensorLike) -> Tensor:
        settings = self.stride, self.padding, self.output_padding, self.groups, self.dilation
        return type(self)._apply(x, self.weight, self.bias, *settings)


class Conv1d(_Conv):
    """A convolution of [batch, channels, length]."""

    _make, _apply = _core.Conv1d, _core.conv1d


class Conv2d(_Conv):
    """A convolution of [batch, channels, height, width]."""

    _make, _apply = _core.Conv2d, _core.conv2d


class Conv3d(_Conv):
    """A convolution of [batch, channels, depth, height, width]."""

    _make, _apply = _core.Conv3d, _core.conv3d


class ConvTranspose1d(_ConvTranspose):
    """A transposed convolution of [batch, channels, length]."""

    _make, _apply = _core.ConvTranspose1d, _core.conv_transpose1d


class ConvTranspose2d(_ConvTranspose):
    """A transposed convolution of [batch, channels, height, width]."""

    _make, _apply = _core.ConvTranspose2d, _core.conv_transpose2d


class ConvTranspose3d(_ConvTranspose):
    """A transposed convolution of [batch, channels, depth, height, width]."""

    _make, _apply = _core.ConvTranspose3d, _core.conv_transpose3d
