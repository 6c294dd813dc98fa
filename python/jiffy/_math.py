"""More of NumPy's functions of each element."""

from __future__ import annotations

from typing import Literal

from jiffy import _core
from jiffy._dtypes import bool_
from jiffy._public import publish
from jiffy._tensor import Tensor, TensorLike


def cbrt(x: TensorLike, /) -> Tensor:
    """The cube root."""
    return _core.cbrt(x)


def exp2(x: TensorLike, /) -> Tensor:
    """2 to the power `x`."""
    return _core.exp2(x)


def logaddexp2(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`log2(2**x1 + 2**x2)`, without overflow on the way."""
    return _core.logaddexp2(x1, x2)


def float_power(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 ** x2`, in float64 or complex128."""
    return _core.float_power(x1, x2)


def deg2rad(x: TensorLike, /) -> Tensor:
    """Degrees as radians."""
    return _core.deg2rad(x)


def rad2deg(x: TensorLike, /) -> Tensor:
    """Radians as degrees."""
    return _core.rad2deg(x)


def sinc(x: TensorLike) -> Tensor:
    """`sin(pi x) / (pi x)`, and 1 at 0."""
    return _core.sinc(x)


def i0(x: TensorLike) -> Tensor:
    """The modified Bessel function of order 0."""
    return _core.i0(x)


def heaviside(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """0 where `x1` is below zero, 1 where it is above, and `x2` at zero."""
    return _core.heaviside(x1, x2)


def fabs(x: TensorLike, /) -> Tensor:
    """The magnitude, as a float."""
    return _core.copysign(x, 1)


def rint(x: TensorLike, /) -> Tensor:
    """The nearest whole number, as a float. A tie goes to the even one."""
    return _core.round(_core.multiply(x, 1.0))


def fmax(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The larger. It is NaN only if both are."""
    return _core.fmax(x1, x2)


def fmin(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The smaller. It is NaN only if both are."""
    return _core.fmin(x1, x2)


def fmod(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The remainder that has the sign of `x1`, as in C."""
    return _core.fmod(x1, x2)


def divmod(x1: TensorLike, x2: TensorLike, /) -> tuple[Tensor, Tensor]:
    """`x1 // x2` and `x1 % x2`."""
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def modf(x: TensorLike, /) -> tuple[Tensor, ...]:
    """The fraction and the whole part, both with the sign of `x`."""
    return tuple(_core.modf(x))


def frexp(x: TensorLike, /) -> tuple[Tensor, ...]:
    """A mantissa whose size is from 0.5 up to 1, and the power of 2 that it is multiplied by."""
    return tuple(_core.frexp(x))


def ldexp(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1` times 2 to the integer power `x2`."""
    return _core.ldexp(x1, x2)


def spacing(x: TensorLike, /) -> Tensor:
    """The step to the next number away from zero."""
    return _core.spacing(x)


def nan_to_num(
    x: TensorLike,
    copy: bool = True,
    nan: TensorLike = 0.0,
    posinf: TensorLike | None = None,
    neginf: TensorLike | None = None,
) -> Tensor:
    """With numbers for NaN and the infinities, by default 0 and the dtype's extremes."""
    if not copy:
        raise ValueError("nan_to_num: it cannot change its argument; use the result")
    return _core.nan_to_num(x, nan, posinf, neginf)


def isposinf(x: TensorLike) -> Tensor:
    """Whether it is positive infinity."""
    return _core.isposinf(x)


def isneginf(x: TensorLike) -> Tensor:
    """Whether it is negative infinity."""
    return _core.isneginf(x)


def isreal(x: TensorLike) -> Tensor:
    """Whether the imaginary part is 0."""
    return ~iscomplex(x)


def iscomplex(x: TensorLike) -> Tensor:
    """Whether the imaginary part is not 0."""
    has_parts = _core.isdtype(_core.dtype(x), "complex floating")
    return _core.not_equal(_core.imag(x), 0) if has_parts else _core.zeros_like(x, bool_)


def array_equal(a1: TensorLike, a2: TensorLike, equal_nan: bool = False) -> Tensor:
    """Whether the shapes and all the elements are equal, as a bool scalar."""
    return _core.array_equal(a1, a2, equal_nan)


def array_equiv(a1: TensorLike, a2: TensorLike) -> Tensor:
    """Whether they broadcast together, and are then equal."""
    try:
        _core.broadcast_shapes((_core.shape(a1), _core.shape(a2)))
    except ValueError:
        return _core.zeros((), bool_)
    return _core.equal(a1, a2).all()


def gcd(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The greatest common divisor."""
    return _core.gcd(x1, x2)


def lcm(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The least common multiple."""
    return _core.lcm(x1, x2)


def bitwise_count(x: TensorLike, /) -> Tensor:
    """How many bits of an integer's magnitude are 1."""
    return _core.bitwise_count(x)


def packbits(
    a: TensorLike, /, axis: int | None = None, bitorder: Literal["big", "little"] = "big"
) -> Tensor:
    """Whether each integer or bool is nonzero, eight to a uint8."""
    return _core.packbits(a, axis, bitorder)


def unpackbits(
    a: TensorLike,
    /,
    axis: int | None = None,
    count: int | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> Tensor:
    """The bits of each uint8. `count` keeps so many, or if negative drops so many."""
    return _core.unpackbits(a, axis, count, bitorder)


radians, degrees = deg2rad, rad2deg

publish(globals())
