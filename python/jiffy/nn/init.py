"""First values for a weight of shape [outputs, inputs, kernel extents...].

Its fan in is `inputs` times the kernel's size, and its fan out is `outputs` times that. The gain
multiplies the values.
"""

from __future__ import annotations

import math
from typing import Literal

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32
from jiffy._random import Rng
from jiffy._tensor import Shape, Tensor

__all__ = ["kaiming_normal", "kaiming_uniform", "orthogonal", "xavier_normal", "xavier_uniform"]

_RELU_GAIN = math.sqrt(2)


def xavier_uniform(
    shape: Shape, rng: Rng, *, gain: float = 1.0, dtype: DTypeLike = float32
) -> Tensor:
    """Glorot's: uniform, with a variance of 2 / (fan in + fan out)."""
    return _core.xavier_uniform(shape, rng, gain, dtype)


def xavier_normal(
    shape: Shape, rng: Rng, *, gain: float = 1.0, dtype: DTypeLike = float32
) -> Tensor:
    """Glorot's: normal, with a variance of 2 / (fan in + fan out)."""
    return _core.xavier_normal(shape, rng, gain, dtype)


def orthogonal(shape: Shape, rng: Rng, *, gain: float = 1.0, dtype: DTypeLike = float32) -> Tensor:
    """As a matrix of `outputs` rows, it has orthonormal rows or columns, whichever are fewer."""
    return _core.orthogonal(shape, rng, gain, dtype)


def kaiming_uniform(
    shape: Shape,
    rng: Rng,
    *,
    gain: float = _RELU_GAIN,
    fan: Literal["in", "out"] = "in",
    dtype: DTypeLike = float32,
) -> Tensor:
    """He's: uniform, with a variance of 1 / fan. The default gain suits ReLU."""
    return _core.kaiming_uniform(shape, rng, gain, fan, dtype)


def kaiming_normal(
    shape: Shape,
    rng: Rng,
    *,
    gain: float = _RELU_GAIN,
    fan: Literal["in", "out"] = "in",
    dtype: DTypeLike = float32,
) -> Tensor:
    """He's: normal, with a variance of 1 / fan. The default gain suits ReLU."""
    return _core.kaiming_normal(shape, rng, gain, fan, dtype)
