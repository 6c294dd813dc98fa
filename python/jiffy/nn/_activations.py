"""Activations. None overflows, in its value or its derivatives, for any finite input."""

from __future__ import annotations

from jiffy import _core
from jiffy._tensor import Axes, Tensor, TensorLike

__all__ = [
    "elu",
    "gelu",
    "gelu_tanh",
    "leaky_relu",
    "log_sigmoid",
    "log_softmax",
    "logsumexp",
    "mish",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]


def relu(x: TensorLike) -> Tensor:
    """`maximum(0, x)`, with a gradient of 0 at 0."""
    return _core.relu(x)


def relu6(x: TensorLike) -> Tensor:
    """`clip(x, 0, 6)`."""
    return _core.relu6(x)


def gelu(x: TensorLike) -> Tensor:
    """The Gaussian error linear unit, in its exact form."""
    return _core.gelu(x)


def gelu_tanh(x: TensorLike) -> Tensor:
    """The approximation of `gelu` with `tanh`, as in GPT-2."""
    return _core.gelu_tanh(x)


def selu(x: TensorLike) -> Tensor:
    """The scaled exponential linear unit."""
    return _core.selu(x)


def mish(x: TensorLike) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return _core.mish(x)


def silu(x: TensorLike) -> Tensor:
    """`x * sigmoid(x)`."""
    return _core.silu(x)


def sigmoid(x: TensorLike) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return _core.sigmoid(x)


def log_sigmoid(x: TensorLike) -> Tensor:
    """`log(sigmoid(x))`."""
    return _core.log_sigmoid(x)


def softplus(x: TensorLike) -> Tensor:
    """`log(1 + exp(x))`."""
    return _core.softplus(x)


def leaky_relu(x: TensorLike, negative_slope: TensorLike = 0.01) -> Tensor:
    """`x` where it is positive, and `negative_slope * x` elsewhere."""
    return _core.leaky_relu(x, negative_slope)


def elu(x: TensorLike, alpha: TensorLike = 1.0) -> Tensor:
    """`x` where it is positive, and `alpha * expm1(x)` elsewhere."""
    return _core.elu(x, alpha)


def softmax(x: TensorLike, axis: Axes | None = -1) -> Tensor:
    """`exp(x)`, scaled to sum to 1 along some axes, or for None over all."""
    return _core.softmax(x, _axes(x, axis))


def log_softmax(x: TensorLike, axis: Axes | None = -1) -> Tensor:
    """`log(softmax(x))`."""
    return _core.log_softmax(x, _axes(x, axis))


def logsumexp(x: TensorLike, axis: Axes | None = None, *, keepdims: bool = False) -> Tensor:
    """`log(sum(exp(x)))`, along some axes or over all."""
    return _core.logsumexp(x, _axes(x, axis), keepdims)


def _axes(x: TensorLike, axis: Axes | None) -> Axes:
    return range(len(_core.shape(x))) if axis is None else axis
