"""Activations by their names: as strings, and as PyTorch's layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar, Literal, TypeAlias

from jiffy._elementwise import tanh
from jiffy._tensor import Tensor, TensorLike
from jiffy.nn import _activations
from jiffy.nn._module import Module

__all__ = [
    "ELU",
    "GELU",
    "SELU",
    "LeakyReLU",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "ReLU",
    "ReLU6",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Tanh",
    "activation_named",
]

Activation: TypeAlias = Callable[[Tensor], Tensor]

_ELEMENTWISE: dict[str, Activation] = {"tanh": tanh} | {
    name: getattr(_activations, name)
    for name in _activations.__all__
    if name not in ("log_softmax", "logsumexp", "softmax")
}


def activation_named(name: str) -> Activation:
    """The elementwise activation of this name, such as "gelu"."""
    if name not in _ELEMENTWISE:
        names = ", ".join(sorted(_ELEMENTWISE))
        raise ValueError(f"there is no activation {name!r}; the names are {names}")
    return _ELEMENTWISE[name]


class _Plain(Module):
    _apply: ClassVar[Callable[..., Tensor]]

    def __init__(self, inplace: bool = False) -> None:
        """`inplace` changes nothing: the compiler decides which memory to reuse."""

    def __call__(self, x: TensorLike) -> Tensor:
        return type(self)._apply(x)


class ReLU(_Plain):
    """Applies `relu`."""

    _apply = _activations.relu


class ReLU6(_Plain):
    """Applies `relu6`."""

    _apply = _activations.relu6


class SELU(_Plain):
    """Applies `selu`."""

    _apply = _activations.selu


class SiLU(_Plain):
    """Applies `silu`."""

    _apply = _activations.silu


class Mish(_Plain):
    """Applies `mish`."""

    _apply = _activations.mish


class Sigmoid(_Plain):
    """Applies `sigmoid`."""

    _apply = _activations.sigmoid


class LogSigmoid(_Plain):
    """Applies `log_sigmoid`."""

    _apply = _activations.log_sigmoid


class Softplus(_Plain):
    """Applies `softplus`."""

    _apply = _activations.softplus


class Tanh(_Plain):
    """Applies `tanh`."""

    _apply = tanh


class LeakyReLU(Module):
    """Applies `leaky_relu`."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope = negative_slope

    def __call__(self, x: TensorLike) -> Tensor:
        return _activations.leaky_relu(x, self.negative_slope)


class ELU(Module):
    """Applies `elu`."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha = alpha

    def __call__(self, x: TensorLike) -> Tensor:
        return _activations.elu(x, self.alpha)


class Softmax(Module):
    """Applies `softmax`."""

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def __call__(self, x: TensorLike) -> Tensor:
        return _activations.softmax(x, self.axis)


class LogSoftmax(Module):
    """Applies `log_softmax`."""

    def __init__(self, axis: int = -1) -> None:
        self.axis = axis

    def __call__(self, x: TensorLike) -> Tensor:
        return _activations.log_softmax(x, self.axis)


class GELU(Module):
    """Applies `gelu`, or `gelu_tanh`."""

    def __init__(self, approximate: Literal["none", "tanh"] = "none") -> None:
        if approximate not in ("none", "tanh"):
            raise ValueError(f"GELU: approximate must be 'none' or 'tanh', not {approximate!r}")
        self.approximate = approximate

    def __call__(self, x: TensorLike) -> Tensor:
        return _activations.gelu_tanh(x) if self.approximate == "tanh" else _activations.gelu(x)
