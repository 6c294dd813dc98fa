"""Normalisation. Each `weight` starts at one, and each `bias` at zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._tensor import Shape, Tensor, TensorLike
from jiffy.nn._module import Module

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "GroupNorm", "LayerNorm", "RMSNorm"]


class LayerNorm(Module):
    """Gives its input's last axes a mean of 0 and a variance of 1, then scales and shifts them."""

    weight: Tensor | None
    bias: Tensor | None
    normalized_shape: tuple[int, ...]
    epsilon: float

    def __init__(
        self,
        normalized_shape: Shape,
        *,
        epsilon: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(
            _core.LayerNorm(normalized_shape, epsilon, elementwise_affine, bias, dtype)
        )

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.call_layer_norm(self, x)


class RMSNorm(Module):
    """Divides its input's last axes by their root mean square, and then scales them."""

    weight: Tensor | None
    normalized_shape: tuple[int, ...]
    epsilon: float | None

    def __init__(
        self,
        normalized_shape: Shape,
        *,
        epsilon: float | None = None,
        elementwise_affine: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(_core.RMSNorm(normalized_shape, epsilon, elementwise_affine, dtype))

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.call_rms_norm(self, x)


class GroupNorm(Module):
    """Normalises each group of channels of each sample of [batch, channels, *extents]."""

    weight: Tensor | None
    bias: Tensor | None
    num_groups: int
    num_channels: int
    epsilon: float

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        *,
        epsilon: float = 1e-5,
        affine: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(_core.GroupNorm(num_groups, num_channels, epsilon, affine, dtype))

    def __call__(self, x: TensorLike) -> Tensor:
        return _core.call_group_norm(self, x)


class _BatchNorm(Module):
    _frozen_fields = ("running_mean", "running_var", "num_batches_tracked")
    _make: ClassVar[Callable[..., dict[str, Any]]]
    _apply: ClassVar[Callable[..., Tensor]]

    weight: Tensor | None
    bias: Tensor | None
    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    epsilon: float
    momentum: float | None

    def __init__(
        self,
        num_features: int,
        *,
        epsilon: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._set_fields(type(self)._make(num_features, epsilon, momentum, affine, dtype))

    def __call__(self, x: TensorLike) -> Tensor:
        return type(self)._apply(self, x)


class BatchNorm1d(_BatchNorm):
    """Normalises each channel of [batch, channels] or [batch, channels, length].

    In training it uses the batch's statistics, and updates the running ones that it uses otherwise.
    `momentum` is each batch's share in those. With None, all batches have equal shares.
    """

    _make, _apply = _core.BatchNorm1d, _core.call_batch_norm1d


class BatchNorm2d(_BatchNorm):
    """As `BatchNorm1d`, for [batch, channels, height, width]."""

    _make, _apply = _core.BatchNorm2d, _core.call_batch_norm2d


class BatchNorm3d(_BatchNorm):
    """As `BatchNorm1d`, for [batch, channels, depth, height, width]."""

    _make, _apply = _core.BatchNorm3d, _core.call_batch_norm3d
