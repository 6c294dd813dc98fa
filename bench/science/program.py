"""What a scientific program is. Each is written once for Jiffy and JAX, as a user would write it.

A program takes a `Library`, and gives a function to compile, its arguments, and how many steps one
call takes. The function returns an array, which is compared between the contenders.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# An array of any contender, or a tuple of them.
Array = Any


class Library(NamedTuple):
    xp: Any
    jit: Any
    grad: Any
    vmap: Any
    scan: Any
    while_loop: Any
    cond: Any
    top_k: Any
    solve_triangular: Any
    gammaln: Any


class Program(NamedTuple):
    function: Callable[..., Any]
    arguments: list[NDArray[Any]]
    steps: int = 1


def normal(*shape: int, scale: float = 1, dtype: str = "f8", seed: int = 0) -> NDArray[Any]:
    return (np.random.default_rng([seed, *shape]).normal(size=shape) * scale).astype(dtype)


def uniform(*shape: int, seed: int = 0) -> NDArray[Any]:
    return np.random.default_rng([seed, *shape]).random(shape)


def integers(limit: int, count: int, seed: int = 0) -> NDArray[Any]:
    return np.random.default_rng(seed).integers(0, limit, count)


def positive_definite(*shape: int) -> NDArray[Any]:
    a = normal(*shape, shape[-1])
    return np.asarray(a @ a.mT + shape[-1] * np.eye(shape[-1]))
