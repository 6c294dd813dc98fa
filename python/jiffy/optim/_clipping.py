"""Clipping gradients. Each function looks at a tree's trainable tensors alone."""

from __future__ import annotations

from typing import Any

from jiffy import _core
from jiffy._tensor import Tensor
from jiffy.optim._parameters import Parameters

__all__ = ["clip_by_global_norm", "clip_by_value", "global_norm"]


def global_norm(gradients: object) -> Tensor:
    """The 2-norm of all the elements together."""
    return _core.global_norm(Parameters(gradients).values)


def clip_by_global_norm(gradients: Any, max_norm: float | Tensor) -> Any:
    """The gradients, all scaled down by one factor if their `global_norm` is above `max_norm`."""
    given = Parameters(gradients)
    return given.replaced(_core.clip_by_global_norm(given.values, max_norm))


def clip_by_value(gradients: Any, limit: float | Tensor) -> Any:
    """The gradients, with each element kept within `limit` of zero."""
    given = Parameters(gradients)
    return given.replaced(_core.clip_by_value(given.values, limit))
