"""Dropout."""

from __future__ import annotations

from jiffy import _core
from jiffy._random import Rng
from jiffy._tensor import Tensor, TensorLike
from jiffy.nn._module import Module

__all__ = ["Dropout", "dropout"]


def dropout(x: TensorLike, probability: float, rng: Rng) -> Tensor:
    """Zeroes each element with this probability, and scales up the others to keep the mean."""
    return _core.dropout(x, probability, rng)


class Dropout(Module):
    """Applies `dropout` in training, for which a call needs an `Rng`, and nothing otherwise."""

    probability: float

    def __init__(self, probability: float = 0.5) -> None:
        self._set_fields(_core.Dropout(probability))

    def __call__(self, x: TensorLike, rng: Rng | None = None) -> Tensor:
        return _core.call_dropout(self, x, rng)
