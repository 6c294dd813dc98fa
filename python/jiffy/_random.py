"""Random numbers."""

from __future__ import annotations

import numpy as np

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32, int64
from jiffy._record import Record
from jiffy._tensor import Shape, Tensor, TensorLike

__all__ = ["Rng"]


class Rng(Record):
    """A counter-based source of random numbers. A seed gives the same numbers as in C++.

    Pass it to a jitted function as an argument, and it moves on with each call. A distribution's
    parameters broadcast to the result's shape.
    """

    key: Tensor
    counter: Tensor

    def __init__(self, seed: int) -> None:
        self._set_fields(_core.Rng(seed))

    def bits(self, shape: Shape = ()) -> Tensor:
        """uint64 values whose bits are all random."""
        return _core.bits(self, shape)

    def uniform(
        self,
        shape: Shape = (),
        low: TensorLike = 0.0,
        high: TensorLike = 1.0,
        dtype: DTypeLike = float32,
    ) -> Tensor:
        """Uniform on [low, high)."""
        return _core.uniform(self, shape, low, high, dtype)

    def normal(
        self,
        shape: Shape = (),
        mean: TensorLike = 0.0,
        deviation: TensorLike = 1.0,
        dtype: DTypeLike = float32,
    ) -> Tensor:
        """The normal distribution."""
        return _core.normal(self, shape, mean, deviation, dtype)

    def truncated_normal(
        self,
        shape: Shape = (),
        lower: TensorLike = -2.0,
        upper: TensorLike = 2.0,
        dtype: DTypeLike = float32,
    ) -> Tensor:
        """The standard normal distribution, restricted to [lower, upper]."""
        return _core.truncated_normal(self, shape, lower, upper, dtype)

    def integers(
        self, shape: Shape, low: TensorLike, high: TensorLike, dtype: DTypeLike = int64
    ) -> Tensor:
        """Uniform on [low, high)."""
        return _core.integers(self, shape, low, high, dtype)

    def bernoulli(self, shape: Shape = (), probability: TensorLike = 0.5) -> Tensor:
        """Bools, each true with this probability."""
        return _core.bernoulli(self, shape, probability)

    def categorical(
        self, logits: TensorLike, *, axis: int = -1, shape: Shape | None = None
    ) -> Tensor:
        """Classes, with probabilities `softmax(logits, axis)`."""
        return _core.categorical(self, logits, axis, shape)

    def permutation(self, x: TensorLike, axis: int = 0) -> Tensor:
        """The integers below a count, or a tensor's slices along an axis, in a random order."""
        if isinstance(x, int | np.integer):
            return _core.permutation(self, x)
        return _core.permute(self, x, axis)

    def split(self, count: int) -> Rng:
        """Independent streams along a leading axis, to map over: `vmap(f)(rng.split(n))`."""
        streams = Rng.__new__(Rng)
        streams._set_fields(_core.split_rng(self, count))
        return streams
