"""Single operations as a NumPy user writes them, each on a small and a large matrix.

`a` and `b` are float32 matrices of one shape, `p` a positive one, `d` one in float64, `z` a complex
one and `m` a mask. `i` and `j` are int64 matrices of that shape, and `j` has no zeros. `r` is a
row, `s` a sorted row, `w` a square matrix as wide as that, and `k` holds positions of rows.
"""

import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from case import Case, Size
from numpy.typing import NDArray

import jiffy as jf

SIDES: dict[Size, tuple[int, int]] = {"small": (7, 13), "large": (600, 800)}
DIFFERENTIABLE = """
    a + b; a - r; a * 2.5; a / p; -a; abs(a); a**2; p**b; a % p; a * b + a; d + d; d * d - 1
    xp.sqrt(p); xp.exp(a); xp.log(p); xp.tanh(a); xp.sin(a); xp.exp(d); xp.cos(d)
    xp.arctan2(a, b); xp.maximum(a, 0); xp.clip(a, -1, 1); xp.where(m, a, b)
    1 / (1 + xp.exp(-a)); xp.logaddexp(a, b); a.astype(xp.float64)
    a.sum(); a.sum(0); a.sum(1); a.mean(); a.mean(0); a.max(); a.min(1); a.prod(0)
    a.std(); a.var(0); xp.linalg.norm(a); a.cumsum(0); a.cumsum(1); xp.diff(a)
    a @ w; a.T @ a; a @ r; d.T @ d; xp.outer(r, r); xp.einsum("ij,ij->i", a, b); xp.trace(w)
    a.T + 0; a[1:, ::2] + 0; a[k]; a[:, ::-1] * b; xp.take_along_axis(a, abs(j) % 7, 1)
    xp.concatenate([a, b]); xp.stack([a, b], -1); xp.tile(a, (2, 1)); xp.repeat(a, 2, 0)
    xp.roll(a, 3, 1); xp.pad(a, 2); xp.tril(a); xp.sort(a); xp.sort(a, 0)
"""
OTHERS = """
    a > b; m & (a > 0); xp.isnan(a); xp.floor(a); xp.round(a); a.astype(xp.int32)
    i + j; i * j; i // j; i % 7; i >> 2; i.sum(); m.sum(); m.any(0); z * z; abs(z); z.sum()
    a.argmax(); a.argmax(1); a.argmin(0); xp.argsort(d); xp.sort(i); xp.searchsorted(s, a)
"""
OF_ANY_SHAPE = "a[m]; a[a > 1]; xp.nonzero(m); xp.unique_counts(i); xp.unique_values(a)"


def draw(rows: int, columns: int, rng: np.random.Generator) -> dict[str, NDArray[Any]]:
    def normal(*shape: int) -> NDArray[Any]:
        return rng.standard_normal(shape, dtype=np.float32)

    shape = rows, columns
    return {
        "a": normal(*shape),
        "b": normal(*shape),
        "p": np.exp(normal(*shape) / 2),
        "d": rng.standard_normal(shape),
        "z": normal(*shape) + 1j * normal(*shape),
        "m": normal(*shape) > 0,
        "i": rng.integers(-1000, 1000, shape),
        "j": rng.integers(1, 100, shape),
        "r": normal(columns),
        "s": np.sort(normal(columns)),
        "w": normal(columns, columns),
        "k": rng.integers(rows, size=rows),
    }


def split(listing: str) -> list[str]:
    return [part.strip() for line in listing.strip().splitlines() for part in line.split(";")]


def as_function(expression: str, names: list[str], xp: Any) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda {', '.join(names)}: {expression}", {"xp": xp})
    return function


def in_jax(expression: str, names: list[str]) -> Callable[..., Any]:
    def call(*arrays: Any) -> Any:
        import jax

        return as_function(expression, names, jax.numpy)(*arrays)

    return call


def euler_steps(x: Any) -> Any:
    for _ in range(1000):
        x = x + 0.01 * (1 - x) * x
    return x


def cases(rng: random.Random) -> Iterator[Case]:
    for size, (least, most) in SIDES.items():
        sides = rng.randint(least, most), rng.randint(least, most)
        arrays = draw(*sides, np.random.default_rng(rng.getrandbits(32)))
        for listing in DIFFERENTIABLE, OTHERS, OF_ANY_SHAPE:
            for expression in split(listing):
                names = [x for x in compile(expression, "", "eval").co_names if x in arrays]
                yield Case(
                    "operations",
                    expression,
                    size,
                    [arrays[name] for name in names],
                    as_function(expression, names, jf),
                    "numpy",
                    as_function(expression, names, np),
                    in_jax(expression, names) if listing is DIFFERENTIABLE else None,
                    needs_values=listing is OF_ANY_SHAPE,
                )
    for start in np.array(0.1), np.array([0.1, 0.2, 0.3]):
        name = f"1,000 Euler steps of shape {start.shape}"
        yield Case("loops", name, "small", [start], euler_steps, "numpy", euler_steps)
