"""NumPy's questions about shapes and dtypes. None reads a tensor's values."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jiffy import _core
from jiffy._dtypes import DType, DTypeLike, bfloat16
from jiffy._public import publish
from jiffy._tensor import Axes, Tensor, TensorLike


def shape(a: TensorLike) -> tuple[int, ...]:
    """The extent along each axis."""
    return _core.shape(a)


def ndim(a: TensorLike) -> int:
    """The number of axes."""
    return len(_core.shape(a))


def size(a: TensorLike, axis: Axes | None = None) -> int:
    """The number of elements, or of positions along some axes."""
    if axis is None:
        return math.prod(_core.shape(a))
    return int(np.prod(np.take(_core.shape(a), axis)))


def iscomplexobj(x: TensorLike) -> bool:
    """Whether the dtype is complex."""
    return _core.isdtype(_core.dtype(x), "complex floating")


def isrealobj(x: TensorLike) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isscalar(element: object) -> bool:
    """Whether it is a number or, as in JAX, a tensor without axes."""
    return element.ndim == 0 if isinstance(element, Tensor) else bool(np.isscalar(element))


def iterable(y: object) -> bool:
    """Whether it can be iterated over, which a tensor without axes cannot."""
    return y.ndim > 0 if isinstance(y, Tensor) else bool(np.iterable(y))


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether a dtype is another, or of one of NumPy's kinds, such as `numpy.floating`."""
    if arg1 is bfloat16 or arg2 is bfloat16:
        return arg1 is arg2 or (
            arg1 is bfloat16 and arg2 in (np.floating, np.inexact, np.number, np.generic)
        )
    return bool(np.issubdtype(arg1, arg2))


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The dtype that two promote to, by Jiffy's rules."""
    return _core.result_type([type1, type2], [])


publish(globals())
