"""Functions that are known by their samples, and polynomials.

A polynomial is a vector of coefficients, with the highest power first. Leading zeros stay.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

from jiffy import _core
from jiffy._exchange import together
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike


def interp(
    x: TensorLike,
    xp: TensorLike,
    fp: TensorLike,
    left: TensorLike | None = None,
    right: TensorLike | None = None,
    period: TensorLike | None = None,
) -> Tensor:
    """The values at `x` of the straight lines between the points (xp, fp). `xp` ascends."""
    return _core.interp(x, xp, fp, (left, right, period))


def gradient(
    f: TensorLike, *varargs: TensorLike, axis: Axes | None = None, edge_order: int = 1
) -> Any:
    """The slope of samples along each axis, by differences. Several axes give a tuple.

    `varargs` are the distance between samples, or for each axis that or the samples' positions.
    """
    axes: Any = range(len(_core.shape(f))) if axis is None else axis
    axes = axes if isinstance(axes, Sequence) else [axes]
    is_shared = len(varargs) == 0 or (len(varargs) == 1 and not _core.shape(varargs[0]))
    spacings = (varargs or (1,)) * len(axes) if is_shared else varargs
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(varargs)} spacings do not suit {len(axes)} axes")
    slopes = [
        _core.gradient(f, each, at, edge_order) for each, at in zip(spacings, axes, strict=True)
    ]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def trapezoid(
    y: TensorLike, x: TensorLike | None = None, dx: TensorLike = 1, axis: int = -1
) -> Tensor:
    """The integral of samples that lie at `x`, or `dx` apart, by the trapezoid rule."""
    if x is None and _core.shape(dx):
        raise ValueError("trapezoid: dx must be a scalar; give the samples' positions as x")
    return _core.trapezoid(y, dx if x is None else x, axis)


def ediff1d(
    ary: TensorLike, to_end: TensorLike | None = None, to_begin: TensorLike | None = None
) -> Tensor:
    """`diff` of the flattened tensor, with any values put before and after the result."""
    ary, to_end, to_begin = together(ary, to_end, to_begin)
    steps = _core.diff(_core.flatten(ary, 0, -1), 0, 1, None, None)
    return _core.concat([x for x in (to_begin, steps, to_end) if x is not None], None)


def unwrap(
    p: TensorLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Tensor:
    """With multiples of the period added, to undo each jump of over half of it and `discont`."""
    return _core.unwrap(p, discont, axis, period)


def polyval(p: TensorLike, x: TensorLike) -> Tensor:
    """The values at `x` of a polynomial, whose highest power comes first."""
    return _core.polyval(p, x)


def polyadd(a1: TensorLike, a2: TensorLike) -> Tensor:
    """The sum of two polynomials."""
    return _core.polyadd(a1, a2)


def polysub(a1: TensorLike, a2: TensorLike) -> Tensor:
    """The difference of two polynomials."""
    return _core.polysub(a1, a2)


def polymul(a1: TensorLike, a2: TensorLike) -> Tensor:
    """The product of two polynomials, with any leading zeros."""
    return _core.convolve(a1, a2, "full")


def polydiv(u: TensorLike, v: TensorLike) -> tuple[Tensor, ...]:
    """The quotient of two polynomials, and the remainder with any leading zeros."""
    return tuple(_core.polydiv(u, v))


def polyder(p: TensorLike, m: int = 1) -> Tensor:
    """A polynomial's derivative of order `m`."""
    return _core.polyder(p, m)


def polyint(p: TensorLike, m: int = 1, k: TensorLike | None = None) -> Tensor:
    """A polynomial, integrated `m` times. `k` is one constant, or one for each time."""
    return _core.polyint(p, m, 0 if k is None else k)


def poly(seq_of_zeros: TensorLike) -> Tensor:
    """The polynomial with these roots, or a square matrix's characteristic polynomial."""
    return _core.poly(seq_of_zeros)


def roots(p: TensorLike, *, strip_zeros: bool = True) -> Tensor:
    """A polynomial's complex roots. A traced one needs `strip_zeros=False`, and no leading zero."""
    return _core.roots(p, strip_zeros)


def vander(x: TensorLike, N: int | None = None, increasing: bool = False) -> Tensor:
    """A row of the powers of each element, from `N - 1` down to 0, or up."""
    return _core.vander(x, N, increasing)


def polyfit(
    x: TensorLike,
    y: TensorLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: TensorLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The polynomial that fits the points (x, y) by least squares, with errors weighted by `w`.

    `full` adds the residuals, the rank, the singular values and `rcond`. `cov` adds the
    coefficients' covariance instead, scaled by the errors that are left unless it is "unscaled".
    """
    fit, residuals, rank, singular_values, covariance = _core.polyfit(x, y, deg, (w, rcond, cov))
    count = _core.shape(x)[0]
    if full:
        return (
            fit,
            residuals,
            rank,
            singular_values,
            count * math.ulp(1) if rcond is None else rcond,
        )
    if not cov:
        return fit
    if cov != "unscaled" and count <= deg + 1:
        raise ValueError(f"polyfit: {count} points leave no errors to scale the covariance by")
    scale = _core.ones_like(residuals, None) if cov == "unscaled" else residuals / (count - deg - 1)
    return fit, (covariance if fit.ndim == 1 else covariance[..., None]) * scale


publish(globals())
