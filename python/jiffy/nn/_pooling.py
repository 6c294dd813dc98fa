"""Layers without tensors, which hold the arguments of the function of the same name."""

from __future__ import annotations

from jiffy import _core
from jiffy._tensor import Shape, Tensor, TensorLike
from jiffy.nn._module import Module

__all__ = ["AvgPool1d", "AvgPool2d", "Flatten", "MaxPool1d", "MaxPool2d"]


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


class AvgPool1d(_AvgPool):
    """Applies `avg_pool1d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.avg_pool1d(x, *self._settings())


class AvgPool2d(_AvgPool):
    """Applies `avg_pool2d`."""

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.avg_pool2d(x, *self._settings())


class Flatten(Module):
    """Applies `jiffy.flatten`. By default it joins every axis but the batch's."""

    def __init__(self, start: int = 1, end: int = -1) -> None:
        self.start = start
        self.end = end

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.flatten(x, self.start, self.end)
