"""Functions of each element. Operands are broadcast together and promoted to one dtype."""

from __future__ import annotations

from typing import overload

from jiffy import _core
from jiffy._device import check_device
from jiffy._dtypes import DTypeLike, bool_
from jiffy._public import publish
from jiffy._tensor import Tensor, TensorLike


def abs(x: TensorLike, /) -> Tensor:
    """The magnitude."""
    return _core.abs(x)


def acos(x: TensorLike, /) -> Tensor:
    """The inverse cosine."""
    return _core.acos(x)


def acosh(x: TensorLike, /) -> Tensor:
    """The inverse hyperbolic cosine."""
    return _core.acosh(x)


def asin(x: TensorLike, /) -> Tensor:
    """The inverse sine."""
    return _core.asin(x)


def asinh(x: TensorLike, /) -> Tensor:
    """The inverse hyperbolic sine."""
    return _core.asinh(x)


def atan(x: TensorLike, /) -> Tensor:
    """The inverse tangent."""
    return _core.atan(x)


def atanh(x: TensorLike, /) -> Tensor:
    """The inverse hyperbolic tangent."""
    return _core.atanh(x)


def bitwise_invert(x: TensorLike, /) -> Tensor:
    """`~x`."""
    return _core.bitwise_invert(x)


def ceil(x: TensorLike, /) -> Tensor:
    """Rounded up."""
    return _core.ceil(x)


def conj(x: TensorLike, /) -> Tensor:
    """The complex conjugate. A real number is its own."""
    return _core.conj(x)


def cos(x: TensorLike, /) -> Tensor:
    """The cosine."""
    return _core.cos(x)


def cosh(x: TensorLike, /) -> Tensor:
    """The hyperbolic cosine."""
    return _core.cosh(x)


def erf(x: TensorLike, /) -> Tensor:
    """The error function."""
    return _core.erf(x)


def erfc(x: TensorLike, /) -> Tensor:
    """`1 - erf(x)`, accurate also where that is small."""
    return _core.erfc(x)


def erfinv(x: TensorLike, /) -> Tensor:
    """The inverse of `erf`."""
    return _core.erfinv(x)


def exp(x: TensorLike, /) -> Tensor:
    """e to the power `x`."""
    return _core.exp(x)


def expm1(x: TensorLike, /) -> Tensor:
    """`exp(x) - 1`, accurate also near 0."""
    return _core.expm1(x)


def floor(x: TensorLike, /) -> Tensor:
    """Rounded down."""
    return _core.floor(x)


def isfinite(x: TensorLike, /) -> Tensor:
    """Whether it is neither infinite nor NaN."""
    return _core.isfinite(x)


def isinf(x: TensorLike, /) -> Tensor:
    """Whether it is infinite."""
    return _core.isinf(x)


def isnan(x: TensorLike, /) -> Tensor:
    """Whether it is NaN."""
    return _core.isnan(x)


def log(x: TensorLike, /) -> Tensor:
    """The natural logarithm."""
    return _core.log(x)


def log10(x: TensorLike, /) -> Tensor:
    """The logarithm to base 10."""
    return _core.log10(x)


def log1p(x: TensorLike, /) -> Tensor:
    """`log(1 + x)`, accurate also near 0."""
    return _core.log1p(x)


def log2(x: TensorLike, /) -> Tensor:
    """The logarithm to base 2."""
    return _core.log2(x)


def logical_not(x: TensorLike, /) -> Tensor:
    """Whether it is false."""
    return _core.logical_not(x)


def negative(x: TensorLike, /) -> Tensor:
    """`-x`."""
    return _core.negative(x)


def positive(x: TensorLike, /) -> Tensor:
    """`+x`."""
    return _core.positive(x)


def real(x: TensorLike, /) -> Tensor:
    """The real part."""
    return _core.real(x)


def imag(x: TensorLike, /) -> Tensor:
    """The imaginary part, which is 0 for a real number."""
    return _core.imag(x)


def angle(x: TensorLike, /, deg: bool = False) -> Tensor:
    """`atan2(imag(x), real(x))`, from -pi to pi, or with `deg` in degrees."""
    return _core.rad2deg(_core.angle(x)) if deg else _core.angle(x)


def make_complex(real: TensorLike, imag: TensorLike, /) -> Tensor:
    """The complex numbers with these parts: complex128 from float64, and otherwise complex64."""
    return _core.make_complex(real, imag)


def reciprocal(x: TensorLike, /) -> Tensor:
    """`1 / x`."""
    return _core.reciprocal(x)


def sign(x: TensorLike, /) -> Tensor:
    """-1, 0 or 1, and NaN for NaN."""
    return _core.sign(x)


def signbit(x: TensorLike, /) -> Tensor:
    """Whether the sign is negative, even that of a zero or NaN."""
    return _core.signbit(x)


def sin(x: TensorLike, /) -> Tensor:
    """The sine."""
    return _core.sin(x)


def sinh(x: TensorLike, /) -> Tensor:
    """The hyperbolic sine."""
    return _core.sinh(x)


def sqrt(x: TensorLike, /) -> Tensor:
    """The square root."""
    return _core.sqrt(x)


def square(x: TensorLike, /) -> Tensor:
    """`x * x`."""
    return _core.square(x)


def tan(x: TensorLike, /) -> Tensor:
    """The tangent."""
    return _core.tan(x)


def tanh(x: TensorLike, /) -> Tensor:
    """The hyperbolic tangent."""
    return _core.tanh(x)


def trunc(x: TensorLike, /) -> Tensor:
    """Rounded towards zero."""
    return _core.trunc(x)


def add(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 + x2`."""
    return _core.add(x1, x2)


def atan2(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The angle of the point (x2, x1), from -pi to pi."""
    return _core.atan2(x1, x2)


def bitwise_and(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 & x2`."""
    return _core.bitwise_and(x1, x2)


def bitwise_left_shift(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 << x2`. A count that is negative or too large shifts every bit out."""
    return _core.bitwise_left_shift(x1, x2)


def bitwise_or(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 | x2`."""
    return _core.bitwise_or(x1, x2)


def bitwise_right_shift(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 >> x2`. A count that is negative or too large shifts every bit out."""
    return _core.bitwise_right_shift(x1, x2)


def bitwise_xor(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 ^ x2`."""
    return _core.bitwise_xor(x1, x2)


def copysign(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The size of `x1` with the sign of `x2`."""
    return _core.copysign(x1, x2)


def divide(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 / x2`."""
    return _core.divide(x1, x2)


def equal(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 == x2`."""
    return _core.equal(x1, x2)


def floor_divide(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 // x2`. An integer divided by zero gives 0."""
    return _core.floor_divide(x1, x2)


def greater(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 > x2`."""
    return _core.greater(x1, x2)


def greater_equal(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 >= x2`."""
    return _core.greater_equal(x1, x2)


def hypot(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`sqrt(x1**2 + x2**2)`, without overflow on the way."""
    return _core.hypot(x1, x2)


def less(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 < x2`."""
    return _core.less(x1, x2)


def less_equal(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 <= x2`."""
    return _core.less_equal(x1, x2)


def logaddexp(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`log(exp(x1) + exp(x2))`, without overflow on the way."""
    return _core.logaddexp(x1, x2)


def logical_and(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Whether both are true."""
    return _core.logical_and(x1, x2)


def logical_or(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Whether either is true."""
    return _core.logical_or(x1, x2)


def logical_xor(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Whether just one is true."""
    return _core.logical_xor(x1, x2)


def maximum(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The larger, or NaN if either is."""
    return _core.maximum(x1, x2)


def minimum(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The smaller, or NaN if either is."""
    return _core.minimum(x1, x2)


def multiply(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 * x2`."""
    return _core.multiply(x1, x2)


def nextafter(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """The neighbour of `x1` in the direction of `x2`."""
    return _core.nextafter(x1, x2)


def not_equal(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 != x2`."""
    return _core.not_equal(x1, x2)


def pow(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 ** x2`."""
    return _core.pow(x1, x2)


def remainder(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 % x2`, which has the sign of `x2`."""
    return _core.remainder(x1, x2)


def subtract(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1 - x2`."""
    return _core.subtract(x1, x2)


def round(x: TensorLike, /, decimals: int = 0) -> Tensor:
    """To so many decimal places. A tie goes to the even neighbour."""
    return _core.tensor(x).round(decimals)


def astype(
    x: TensorLike, dtype: DTypeLike, /, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """In another dtype. Floats become integers by truncation, saturating; NaN becomes 0."""
    check_device(device)
    if not copy and isinstance(x, Tensor) and x.dtype == dtype and not _core.is_plain_number(x):
        return x
    is_shared = copy and isinstance(x, Tensor) and _core.is_borrowed(x)
    return _core.astype(_core.copy(x) if is_shared else x, dtype)


def clip(
    x: TensorLike,
    /,
    min: TensorLike | None = None,
    max: TensorLike | None = None,
    *,
    a_min: TensorLike | None = None,
    a_max: TensorLike | None = None,
) -> Tensor:
    """Kept within bounds, which NumPy also calls `a_min` and `a_max`. None leaves a side open."""
    return _core.clip(x, min if a_min is None else a_min, max if a_max is None else a_max)


@overload
def where(
    condition: TensorLike, /, *, size: int | None = None, fill_value: TensorLike | None = None
) -> tuple[Tensor, ...]: ...
@overload
def where(condition: TensorLike, x1: TensorLike, x2: TensorLike, /) -> Tensor: ...
def where(
    condition: TensorLike,
    x1: TensorLike | None = None,
    x2: TensorLike | None = None,
    /,
    *,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> Tensor | tuple[Tensor, ...]:
    """`x1` where the condition holds, and `x2` elsewhere. Without those two, it is `nonzero`."""
    if x1 is None and x2 is None:
        return tuple(_core.nonzero_sized(condition, (size, fill_value)))
    return _core.where(_core.astype(condition, bool_), x1, x2)


def isclose(
    a: TensorLike, b: TensorLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    return _core.isclose(a, b, rtol, atol, equal_nan)


def allclose(
    a: TensorLike, b: TensorLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether `isclose` holds everywhere, as a bool scalar."""
    return isclose(a, b, rtol, atol, equal_nan).all()


# NumPy's names.
arccos, arccosh, arcsin, arcsinh = acos, acosh, asin, asinh
arctan, arctan2, arctanh = atan, atan2, atanh
power, mod, true_divide = pow, remainder, divide
absolute, around, conjugate = abs, round, conj
invert = bitwise_not = bitwise_invert
left_shift, right_shift = bitwise_left_shift, bitwise_right_shift


publish(globals())
