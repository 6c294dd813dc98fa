"""Rounding to a number of decimal places."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from jiffy import _core
from jiffy._dtypes import bfloat16, float16, float32

if TYPE_CHECKING:
    from jiffy._tensor import Tensor


def rounded(x: Tensor, decimals: int) -> Tensor:
    """In the same dtype. A tie goes to the even neighbour."""
    if _core.isdtype(x.dtype, "complex floating"):
        return _core.make_complex(rounded(x.real, decimals), rounded(x.imag, decimals))
    if not _core.isdtype(x.dtype, "real floating"):
        return x.copy() if decimals >= 0 else _rounded_integers(x, 10**-decimals)
    return _core.round(x) if decimals == 0 else _rounded_fractions(x, decimals)


def _rounded_integers(x: Tensor, unit: int) -> Tensor:
    if unit > _core.iinfo(x.dtype)[1]:
        return _core.zeros_like(x, None)
    units, rest = divmod(x, unit)
    goes_up = (rest > unit // 2) | ((rest == unit // 2) & (units % 2 == 1))
    return (units + goes_up.astype(x.dtype)) * unit


def _rounded_fractions(x: Tensor, decimals: int) -> Tensor:
    wide = x.astype(float32) if x.dtype in (float16, bfloat16) else x
    _, epsilon, largest, *_ = _core.finfo(wide.dtype)
    scale = 10.0 ** min(abs(decimals), int(math.log10(largest)))
    scaled = wide * scale if decimals > 0 else wide / scale
    nearest = _core.round(scaled) / scale if decimals > 0 else _core.round(scaled) * scale
    # A larger one has no digits there, and scaling it could overflow.
    is_finer = abs(scaled) < 1 / epsilon
    result = _core.where(is_finer, nearest, _core.stop_gradient(wide))
    return result if wide is x else result.astype(x.dtype)
