"""Layers without tensors, which hold the arguments of the function of the same name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar

from jiffy import _core
from jiffy._tensor import Shape, Tensor, TensorLike
from jiffy.nn import _windows
from jiffy.nn._module import Module

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "Flatten",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "Upsample",
]


class _MaxPool(Module):
    def __init__(
        self,
        kernel_size: Shape,
        stride: Shape | None = None,
        padding: Shape = 0,
        dilation: Shape = 1,
        ceil_mode: bool = False,
    ) -> None:
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.ceil_mode = ceil_mode

    def _settings(self) -> tuple[object, object, object, object, object]:
        return self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode


class _AvgPool(Module):
    def __init__(
        self,
        kernel_size: Shape,
        stride: Shape | None = None,
        padding: Shape = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.ceil_mode = ceil_mode
        self.count_include_pad = count_include_pad

    def _settings(self) -> tuple[object, object, object, object, object]:
        return self.kernel_size, self.stride, self.padding, self.ceil_mode, self.count_include_pad


class MaxPool1d(_MaxPool):
    """Applies `max_pool1d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.max_pool1d(x, *self._settings())


class MaxPool2d(_MaxPool):
    """Applies `max_pool2d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.max_pool2d(x, *self._settings())


class MaxPool3d(_MaxPool):
    """Applies `max_pool3d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.max_pool3d(x, *self._settings())


class AvgPool1d(_AvgPool):
    """Applies `avg_pool1d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.avg_pool1d(x, *self._settings())


class AvgPool2d(_AvgPool):
    """Applies `avg_pool2d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.avg_pool2d(x, *self._settings())


class AvgPool3d(_AvgPool):
    """Applies `avg_pool3d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.avg_pool3d(x, *self._settings())


class _AdaptivePool(Module):
    _apply: ClassVar[Callable[..., Tensor]]

    def __init__(self, output_size: _windows.OutputSize) -> None:
        self.output_size = output_size

    def __call__(self, x: TensorLike) -> Tensor:
        return type(self)._apply(x, self.output_size)


class AdaptiveMaxPool1d(_AdaptivePool):
    """Applies `adaptive_max_pool1d`."""

    _apply = _windows.adaptive_max_pool1d


class AdaptiveMaxPool2d(_AdaptivePool):
    """Applies `adaptive_max_pool2d`."""

    _apply = _windows.adaptive_max_pool2d


class AdaptiveMaxPool3d(_AdaptivePool):
    """Applies `adaptive_max_pool3d`."""

    _apply = _windows.adaptive_max_pool3d


class AdaptiveAvgPool1d(_AdaptivePool):
    """Applies `adaptive_avg_pool1d`."""

    _apply = _windows.adaptive_avg_pool1d


class AdaptiveAvgPool2d(_AdaptivePool):
    """Applies `adaptive_avg_pool2d`."""

    _apply = _windows.adaptive_avg_pool2d


class AdaptiveAvgPool3d(_AdaptivePool):
    """Applies `adaptive_avg_pool3d`."""

    _apply = _windows.adaptive_avg_pool3d


class Upsample(Module):
    """Applies `interpolate`."""

    def __init__(
        self,
        size: Shape | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: _windows.Interpolation = "nearest",
        align_corners: bool | None = None,
    ) -> None:
        self.size = size
        self.scale_factor = scale_factor
        self.mode = mode
        self.align_corners = align_corners

    def __call__(self, x: TensorLike) -> Tensor:
        return _windows.interpolate(x, self.size, self.scale_factor, self.mode, self.align_corners)


class Flatten(Module):
    """Applies `jiffy.flatten`. By default it joins every axis but the batch's."""

    def __init__(self, start: int = 1, end: int = -1) -> None:
        self.start = start
        self.end = end

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.flatten(x, self.start, self.end)
