"""Losses. A prediction and its target must have the same shape."""

from __future__ import annotations

from typing import Literal, TypeAlias

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._tensor import Tensor, TensorLike

__all__ = [
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "hinge_loss",
    "huber_loss",
    "l1_loss",
    "mse_loss",
    "nll_loss",
    "one_hot",
]

_Reduction: TypeAlias = Literal["mean", "sum", "none"]


def mse_loss(
    prediction: TensorLike, target: TensorLike, *, reduction: _Reduction = "mean"
) -> Tensor:
    """The squared error."""
    return _core.mse_loss(prediction, target, reduction)


def l1_loss(
    prediction: TensorLike, target: TensorLike, *, reduction: _Reduction = "mean"
) -> Tensor:
    """The absolute error."""
    return _core.l1_loss(prediction, target, reduction)


def hinge_loss(score: TensorLike, target: TensorLike, *, reduction: _Reduction = "mean") -> Tensor:
    """`max(0, 1 - target * score)`, for targets of 1 and -1."""
    return _core.hinge_loss(score, target, reduction)


def binary_cross_entropy_with_logits(
    logits: TensorLike,
    target: TensorLike,
    *,
    reduction: _Reduction = "mean",
    weight: TensorLike | None = None,
    pos_weight: TensorLike | None = None,
) -> Tensor:
    """Sigmoid cross-entropy, for targets from 0 to 1.

    `weight` multiplies each loss, and `pos_weight` only its part for the positive class.
    """
    return _core.binary_cross_entropy_with_logits(logits, target, reduction, weight, pos_weight)


def huber_loss(
    prediction: TensorLike,
    target: TensorLike,
    *,
    reduction: _Reduction = "mean",
    delta: float = 1.0,
) -> Tensor:
    """Quadratic up to an error of `delta`, and linear beyond."""
    return _core.huber_loss(prediction, target, reduction, delta)


def cross_entropy(
    logits: TensorLike,
    target: TensorLike,
    *,
    reduction: _Reduction = "mean",
    axis: int | None = None,
    weight: TensorLike | None = None,
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
) -> Tensor:
    """Softmax cross-entropy. The target is an integer for each sample, or each class's probability.

    `axis` holds the classes. It is the last, and must be given for logits of over two axes.
    `weight` has a number for each class. Samples whose target is `ignore_index` do not count.
    `label_smoothing` is the share of each target that is spread evenly over the classes.
    """
    settings = reduction, axis, weight, ignore_index, label_smoothing
    return _core.cross_entropy(logits, target, *settings)


def nll_loss(
    log_probabilities: TensorLike,
    target: TensorLike,
    *,
    reduction: _Reduction = "mean",
    axis: int | None = None,
    weight: TensorLike | None = None,
    ignore_index: int | None = None,
) -> Tensor:
    """As `cross_entropy`, from the logarithms of the probabilities."""
    return _core.nll_loss(log_probabilities, target, reduction, axis, weight, ignore_index, 0.0)


def one_hot(labels: TensorLike, num_classes: int, *, dtype: DTypeLike = float32) -> Tensor:
    """Adds a last axis, which is 1 at each label and 0 elsewhere."""
    return _core.one_hot(labels, num_classes, dtype)
