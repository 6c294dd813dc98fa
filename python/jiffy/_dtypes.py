"""The dtypes, and the functions that ask about them."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from jiffy import _core

if TYPE_CHECKING:
    from jiffy._tensor import Tensor, TensorLike

__all__ = [
    "DType",
    "FloatInfo",
    "IntegerInfo",
    "bfloat16",
    "bool_",
    "can_cast",
    "complex64",
    "complex128",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


class DType:
    """The type of a tensor's elements. It equals NumPy's dtype of the same name."""

    __slots__ = ("itemsize", "name")

    def __init__(self, name: str, itemsize: int) -> None:
        self.name = name
        self.itemsize = itemsize

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's dtype, by which NumPy's functions accept this one."""
        return np.dtype(self.name)

    def __getattr__(self, name: str) -> Any:
        # Other libraries expect the rest of a NumPy dtype, such as `kind` and `type`.
        if name.startswith("_") or (self.name == "bfloat16" and "ml_dtypes" not in sys.modules):
            raise AttributeError(name)
        return getattr(self.dtype, name)

    def __call__(self, x: TensorLike) -> Tensor:
        """`x` in this dtype."""
        return _core.asarray(x, self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self.name == other.name
        is_numpy = isinstance(other, type) and issubclass(other, np.generic)
        return (is_numpy or isinstance(other, np.dtype)) and self.name == _numpy_name(other)

    def __hash__(self) -> int:
        return hash(self.name if self.name == "bfloat16" else self.dtype)

    def __repr__(self) -> str:
        return f"jiffy.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


DTypeLike: TypeAlias = "DType | np.dtype[Any] | type | str"

bool_ = DType("bool", 1)
int8 = DType("int8", 1)
int16 = DType("int16", 2)
int32 = DType("int32", 4)
int64 = DType("int64", 8)
uint8 = DType("uint8", 1)
uint16 = DType("uint16", 2)
uint32 = DType("uint32", 4)
uint64 = DType("uint64", 8)
float16 = DType("float16", 2)
bfloat16 = DType("bfloat16", 2)
float32 = DType("float32", 4)
float64 = DType("float64", 8)
complex64 = DType("complex64", 8)
complex128 = DType("complex128", 16)

# In the order of the C++ enum.
ALL = (
    bool_,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    bfloat16,
    float32,
    float64,
    complex64,
    complex128,
)
_BY_NAME = {dtype.name: dtype for dtype in ALL}
_INEXACT = frozenset(dtype.name for dtype in ALL[ALL.index(float16) :])


def _numpy_name(given: Any) -> str | None:
    try:
        return None if given is None else str(np.dtype(given).name)
    except (TypeError, ValueError):
        return None


def as_dtype(given: object) -> DType:
    """Jiffy's dtype for NumPy's, for a name, or for a Python type. `float` means float64."""
    name = given.name if isinstance(given, DType) else given
    found = _BY_NAME.get(name) if isinstance(name, str) else None
    found = found or _BY_NAME.get(_numpy_name(given) or "")
    if found is None:
        raise TypeError(f"{given!r} is not one of Jiffy's dtypes: {', '.join(_BY_NAME)}")
    return found


def is_inexact(dtype: DType) -> bool:
    """Whether it is floating-point or complex, and so has derivatives."""
    return dtype.name in _INEXACT


def _dtype_of(x: object) -> object:
    return _core.dtype(x) if isinstance(x, _core.Handle | np.ndarray | np.generic) else x


class FloatInfo(NamedTuple):
    """A floating-point dtype's limits. `eps` is the gap between 1 and the next number."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    """An integer dtype's limits."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DTypeLike | Tensor, /) -> FloatInfo:
    """The limits of a floating-point dtype, of a complex one's parts, or of a tensor's."""
    return FloatInfo(*_core.finfo(_dtype_of(type)))


def iinfo(type: DTypeLike | Tensor, /) -> IntegerInfo:
    """The limits of an integer dtype, or of a tensor's."""
    return IntegerInfo(*_core.iinfo(_dtype_of(type)))


def isdtype(dtype: DTypeLike, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether a dtype is of a kind, or of any of a tuple of kinds.

    A kind is a dtype, "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" or "numeric".
    """
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if isinstance(kind, str):
        return _core.isdtype(dtype, kind)
    return as_dtype(dtype) is as_dtype(kind)


def can_cast(from_: DTypeLike | Tensor, to: DTypeLike, /) -> bool:
    """Whether promoting the two gives `to`."""
    return _core.can_cast(_dtype_of(from_), to)


def result_type(*arrays_and_dtypes: TensorLike | DTypeLike) -> DType:
    """The dtype that these tensors, numbers and dtypes promote to."""
    kinds = (DType, np.dtype, type, str)
    return _core.result_type(
        [x for x in arrays_and_dtypes if isinstance(x, kinds)],
        [x for x in arrays_and_dtypes if not isinstance(x, kinds)],
    )
