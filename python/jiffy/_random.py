"""Random numbers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from jiffy import _core
from jiffy._dtypes import DTypeLike, float32, int64
from jiffy._record import Record
from jiffy._tensor import Shape, Tensor, TensorLike

__all__ = ["Rng"]


_Method = TypeVar("_Method", bound=Callable[..., Tensor])


def _shape_first(fits_numpy: Callable[[Any, Any], bool]) -> Callable[[_Method], _Method]:
    """Refuses a call that makes sense in NumPy's order, `(first, second, size)`."""

    def decorate(method: _Method) -> _Method:
        @functools.wraps(method)
        def checked(self: Rng, /, *args: Any, **kwargs: Any) -> Tensor:
            if len(args) >= 2 and all(isinstance(x, int | float | np.number) for x in args[:2]):
                first, second, size = (*args, ())[:3]
                has_size = isinstance(size, int | np.integer | tuple | list)
                if has_size and fits_numpy(first, second):
                    name = method.__name__
                    shape = (size,) if isinstance(size, int | np.integer) else tuple(size)
                    raise TypeError(
                        f"{name}: the shape comes first, not last as in NumPy; write "
                        f"rng.{name}({shape}, {first}, {second}), or if {first} is the shape, "
                        f"({first},)"
                    )
            return method(self, *args, **kwargs)

        return cast(_Method, checked)

    return decorate


def _shape_in_parentheses(method: _Method) -> _Method:
    """Refuses a bare number for the shape, which NumPy would take for a parameter."""

    @functools.wraps(method)
    def checked(self: Rng, /, *args: Any, **kwargs: Any) -> Tensor:
        if args and isinstance(args[0], int | float | np.number):
            name = method.__name__
            raise TypeError(
                f"{name}: the shape comes first, not last as in NumPy, and is a tuple; write "
                f"rng.{name}((n,), ...) for n draws, or rng.{name}((), ...) for one"
            )
        return method(self, *args, **kwargs)

    return cast(_Method, checked)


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

    @_shape_first(lambda low, high: low < high)
    def uniform(
        self,
        shape: Shape = (),
        low: TensorLike = 0.0,
        high: TensorLike = 1.0,
        dtype: DTypeLike = float32,
    ) -> Tensor:
        """Uniform on [low, high)."""
        return _core.uniform(self, shape, low, high, dtype)

    @_shape_first(lambda mean, deviation: deviation > 0)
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

    @_shape_first(lambda low, high: low < high)
    def integers(
        self, shape: Shape, low: TensorLike, high: TensorLike, dtype: DTypeLike = int64
    ) -> Tensor:
        """Uniform on [low, high)."""
        return _core.integers(self, shape, low, high, dtype)

    @_shape_in_parentheses
    def exponential(
        self, shape: Shape = (), scale: TensorLike = 1.0, dtype: DTypeLike = float32
    ) -> Tensor:
        """The exponential distribution, whose mean is `scale`."""
        return _core.exponential(self, shape, scale, dtype)

    @_shape_in_parentheses
    def gamma(
        self,
        shape: Shape,
        concentration: TensorLike,
        scale: TensorLike = 1.0,
        dtype: DTypeLike = float32,
    ) -> Tensor:
        """The gamma distribution, whose mean is `concentration * scale`."""
        return _core.gamma(self, shape, concentration, scale, dtype)

    @_shape_in_parentheses
    def beta(
        self, shape: Shape, a: TensorLike, b: TensorLike, dtype: DTypeLike = float32
    ) -> Tensor:
        """The beta distribution."""
        return _core.beta(self, shape, a, b, dtype)

    @_shape_in_parentheses
    def standard_t(self, shape: Shape, df: TensorLike, dtype: DTypeLike = float32) -> Tensor:
        """Student's distribution, with `df` degrees of freedom."""
        return _core.standard_t(self, shape, df, dtype)

    def dirichlet(
        self, shape: Shape, concentration: TensorLike, dtype: DTypeLike = float32
    ) -> Tensor:
        """Vectors that sum to 1. They lie along a further axis, as they do in `concentration`."""
        return _core.dirichlet(self, shape, concentration, dtype)

    def multivariate_normal(
        self, shape: Shape, mean: TensorLike, covariance: TensorLike, dtype: DTypeLike = float32
    ) -> Tensor:
        """Vectors, along a further axis. The covariance must be positive definite."""
        return _core.multivariate_normal(self, shape, mean, covariance, dtype)

    @_shape_in_parentheses
    def poisson(self, shape: Shape, rate: TensorLike) -> Tensor:
        """int64 counts, whose mean is `rate`."""
        return _core.poisson(self, shape, rate)

    @_shape_in_parentheses
    def binomial(self, shape: Shape, count: TensorLike, probability: TensorLike) -> Tensor:
        """The int64 number of successes in `count` trials."""
        return _core.binomial(self, shape, count, probability)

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

    def choice(
        self,
        x: TensorLike,
        shape: Shape = (),
        replace: bool = True,
        p: TensorLike | None = None,
        axis: int = 0,
    ) -> Tensor:
        """Some of the integers below a count, or of a tensor's slices along an axis.

        `p` has a weight for each, to which its probability is in proportion.
        """
        choose = _core.choice if isinstance(x, int | np.integer) else _core.choice_of_slices
        return choose(self, x, shape, replace, p, axis)

    def split(self, count: int) -> Rng:
        """Independent streams along a leading axis, to map over: `vmap(f)(rng.split(n))`."""
        streams = Rng.__new__(Rng)
        streams._set_fields(_core.split_rng(self, count))
        return streams
